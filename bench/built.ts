/** The product as it is shipped. Run through tsx, its source would pay for naming each closure. */
function built<Module>(path: string): Promise<Module> {
  return import(new URL(`../dist/${path}.js`, import.meta.url).href) as Promise<Module>;
}

export const { reportOn } =
  await built<typeof import('../src/assessment/report.ts')>('assessment/report');
export const { DumpSource } =
  await built<typeof import('../src/cluster/dump-source.ts')>('cluster/dump-source');
export const { Snapshot } =
  await built<typeof import('../src/cluster/snapshot.ts')>('cluster/snapshot');
export const { runPreflight } =
  await built<typeof import('../src/jobs/preflight.ts')>('jobs/preflight');
export const { loadLibrary } =
  await built<typeof import('../src/playbooks/library.ts')>('playbooks/library');
