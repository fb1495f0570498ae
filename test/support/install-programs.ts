import { installPrograms } from '../../sandbox/programs/index.ts';

/** Runs before any test, so that a first download counts against no test's time limit. */
export async function setup() {
  await installPrograms();
}
