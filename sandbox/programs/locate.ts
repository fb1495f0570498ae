import { existsSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CATALOG, type Program } from './catalog.ts';

const DEFAULT_HOME = fileURLToPath(new URL('../../.sandbox', import.meta.url));

export function onPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder, name))
    .find((file) => existsSync(file));
}

/** The conda environment that holds a program once the sandbox has installed it. */
export function prefixOf(program: Program): string {
  const home = process.env.UNSTICK_SANDBOX_HOME ?? DEFAULT_HOME;
  return resolve(home, 'programs', CATALOG[program].packages[0].replace('=', '-'));
}

/** The path of a program that is already on this machine. */
export function locate(program: Program): string | undefined {
  const installed = join(prefixOf(program), 'bin', program);
  const { beside } = CATALOG[program];
  const sibling = beside && onPath(beside);
  const candidates = beside
    ? [sibling && join(dirname(sibling), program), installed, onPath(program)]
    : [onPath(program), installed];
  return candidates.find((file) => file && existsSync(file));
}
