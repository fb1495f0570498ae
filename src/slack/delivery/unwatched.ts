/** Clusters that have been taken out of the configuration, whose cards no check will edit again. */
import { abandon } from '../../incidents/closing.ts';
import type { Context } from '../../jobs/context.ts';
import { SECOND } from '../../text/duration.ts';

const CHECKS_TO_WAIT = 8;
const SOONEST_MS = 15 * SECOND;

/** By then a worker that is starting has checked its clusters. */
export function patienceWithChecks({ settings }: Context): number {
  return Math.max(CHECKS_TO_WAIT * settings.every, SOONEST_MS);
}

/** In a sharded fleet, or during a rollout, another worker may check a cluster that is unknown here. */
export async function isWatched(cluster: string, context: Context): Promise<boolean> {
  if (context.fleet.includes(cluster)) return true;
  const [status] = await context.statuses.of([cluster]);
  return Date.now() - (status?.checkedAt ?? 0) <= patienceWithChecks(context);
}

export async function markUnwatched(context: Context): Promise<void> {
  const { incidents } = context;
  for (const cluster of await incidents.clusters()) {
    if (await isWatched(cluster, context)) continue;
    for (const { id } of await incidents.open([cluster]))
      await incidents.update(id, (incident) => abandon(incident, Date.now()));
    await incidents.forgetCluster(cluster);
  }
}
