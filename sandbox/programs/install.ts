import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { promisify } from 'node:util';
import { CATALOG, type Program } from './catalog.ts';
import { onPath, prefixOf } from './locate.ts';

const run = promisify(execFile);
const MAX_OUTPUT = 64 * 1024 * 1024;

const REDIS_INSTALLS = [
  { manager: 'brew', args: ['install', 'redis'], needsRoot: false },
  { manager: 'apt-get', args: ['install', '-y', 'redis-server'], needsRoot: true },
  { manager: 'dnf', args: ['install', '-y', 'redis'], needsRoot: true },
  { manager: 'apk', args: ['add', 'redis'], needsRoot: true },
];

/** A way to install the program without asking anything, if this machine has one. */
export function installerFor(program: Program): (() => Promise<unknown>) | undefined {
  const conda = onPath('micromamba') ?? onPath('mamba') ?? onPath('conda');
  if (conda) return () => installFromCondaForge(conda, program);
  if (program !== 'redis-server') return undefined;

  const system = REDIS_INSTALLS.find(
    ({ manager, needsRoot }) => onPath(manager) && (!needsRoot || process.getuid?.() === 0),
  );
  return system && (() => run(system.manager, system.args, { maxBuffer: MAX_OUTPUT }));
}

/**
 * A conda environment cannot be moved, so each caller builds its own and publishes it with a
 * symbolic link. That is atomic: there is no lock to go stale, and no half-built folder is used.
 */
async function installFromCondaForge(conda: string, program: Program): Promise<void> {
  const prefix = prefixOf(program);
  const attempt = `${prefix}.${randomUUID().slice(0, 8)}`;
  const downloads = `${attempt}.downloads`;
  const channel = ['--override-channels', '-c', 'conda-forge'];
  await mkdir(dirname(prefix), { recursive: true });
  try {
    await run(
      conda,
      ['create', '-y', '-q', '-p', attempt, ...channel, ...CATALOG[program].packages],
      {
        env: { ...process.env, CONDA_PKGS_DIRS: downloads },
        maxBuffer: MAX_OUTPUT,
      },
    );
    await symlink(basename(attempt), prefix);
  } catch (error) {
    await rm(attempt, { recursive: true, force: true });
    const anotherCallerWon = existsSync(prefix);
    if (!anotherCallerWon) throw error;
  } finally {
    await rm(downloads, { recursive: true, force: true });
  }
}
