/** Builds dist/ when npm installs from a checkout or a git URL. */
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (existsSync('node_modules/typescript')) {
  const npm = [process.env.npm_execpath, 'run', '--silent', 'build'];
  process.exitCode = spawnSync(process.execPath, npm, { stdio: ['ignore', 2, 2] }).status ?? 1;
} else if (!existsSync('dist')) {
  // npm passes -g on to the install that it runs in its clone, which so never gets a compiler.
  console.error(
    process.env.npm_config_global === 'true'
      ? 'npm cannot build a package during a global install. Pack it first:\n  npm install -g "$(npm pack --silent <git URL>)"'
      : 'Unstick is not built yet. Run `npm ci`, without --omit=dev.',
  );
  process.exitCode = 1;
}
