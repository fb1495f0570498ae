import { CATALOG, SANDBOX_PROGRAMS, type Program } from './catalog.ts';
import { installerFor } from './install.ts';
import { locate, prefixOf } from './locate.ts';

export { SANDBOX_PROGRAMS, type Program } from './catalog.ts';

const GET_MICROMAMBA = '"${SHELL}" <(curl -L https://micro.mamba.pm/install.sh)';

const installs = new Map<string, Promise<unknown>>();

/**
 * Says whether the programs are to be had, and installs nothing. The answer is undefined when each
 * is present or can be installed, and otherwise one line that tells how to get the rest.
 */
export function whyUnavailable(
  programs: readonly Program[] = SANDBOX_PROGRAMS,
): string | undefined {
  const missing = programs.filter((program) => !locate(program) && !installerFor(program));
  if (missing.length === 0) return undefined;
  return `Not on PATH: ${missing.join(', ')}. Install micromamba, and the next run fetches the rest: ${GET_MICROMAMBA}`;
}

/** The path of a program, which is installed first if need be. */
export async function programPath(program: Program): Promise<string> {
  const present = locate(program);
  if (present) return present;

  const install = installerFor(program);
  if (!install) throw new Error(whyUnavailable([program]));

  const prefix = prefixOf(program);
  if (!installs.has(prefix)) {
    console.error(`Installing ${CATALOG[program].packages.join(' and ')} (first run only)…`);
    installs.set(
      prefix,
      install().finally(() => installs.delete(prefix)),
    );
  }
  await installs.get(prefix);

  const installed = locate(program);
  if (!installed) throw new Error(`${program} is still missing. Delete ${prefix} and try again.`);
  return installed;
}

export async function installPrograms(
  programs: readonly Program[] = SANDBOX_PROGRAMS,
): Promise<void> {
  for (const program of programs) await programPath(program);
}
