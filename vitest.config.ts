import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { whyUnavailable } from './sandbox/programs/index.ts';

// Under CI nothing is left out: the set-up fails with the same line instead.
const unavailable = process.env.CI ? undefined : whyUnavailable();
if (unavailable) console.warn(`Tests that need a control plane are left out. ${unavailable}`);

function onSandbox(name: string): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include: unavailable ? [] : [`test/${name}/**/*.test.ts`],
      globalSetup: unavailable ? [] : ['test/support/install-programs.ts'],
      testTimeout: 120_000,
      hookTimeout: 180_000,
      // Each file runs a control plane, and mostly waits on it. These run after the unit tests.
      maxWorkers: 3,
      sequence: { groupOrder: 1 },
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      // These start a real control plane and Redis.
      onSandbox('cluster'),
      // These also need Chromium, sshd, Helm or Compose.
      onSandbox('extra'),
    ],
  },
});
