import { defineConfig } from 'vitest/config';

const slow = { testTimeout: 120_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      // These start a real control plane and Redis.
      { test: { name: 'cluster', include: ['test/cluster/**/*.test.ts'], ...slow } },
      // These also need Chromium, sshd, Helm or Compose.
      { test: { name: 'extra', include: ['test/extra/**/*.test.ts'], ...slow } },
    ],
  },
});
