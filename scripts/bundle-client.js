/** The second step of the build. The file that it bundles says why. */
import { build } from 'esbuild';

await build({
  entryPoints: ['src/cluster/api/stock-client.ts'],
  outdir: 'dist/cluster/api',
  bundle: true,
  platform: 'node',
  format: 'esm',
  // Some of the client's dependencies are CommonJS.
  banner: {
    js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
  },
});
