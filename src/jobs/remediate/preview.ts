import { hasStatus, Unreachable } from '../../cluster/api/errors.ts';
import { messageOf } from '../../errors.ts';
import type { Incident } from '../../incidents/incident.ts';
import { standingOf } from '../../incidents/standing.ts';
import type { Offer } from '../../assessment/offers.ts';
import { rehearse } from '../../remedies/writes/registry.ts';
import { MINUTE } from '../../text/duration.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';

const RETRY_FAILED_MS = 2 * MINUTE;
/** An approval that arrives meanwhile waits for these. */
const PREVIEWS_PER_JOB = 10;

/** The offers whose plans have not been dry-run, or failed a while ago. */
export function awaitsPreview(incident: Incident, now: number): Offer[] {
  return incident.finding.remedies.filter((offer) => {
    const known = incident.previews[offer.hash ?? ''];
    const isDue = !known || (known.problem !== undefined && now - known.at >= RETRY_FAILED_MS);
    return (
      isDue && offer.plan && ['open', 'held-back'].includes(standingOf(incident, offer, now).is)
    );
  });
}

/** Dry-runs what is on offer, so that a card holds back a fix that the cluster would reject. */
export async function preview({
  cluster,
  source,
  incidents,
  queues,
}: ClusterContext): Promise<void> {
  const open = await incidents.open([cluster]);
  const due = open.flatMap((incident) =>
    awaitsPreview(incident, Date.now()).map((offer) => ({ incident, offer })),
  );

  for (const { incident, offer } of due.slice(0, PREVIEWS_PER_JOB)) {
    let problem: string | undefined;
    try {
      for (const write of offer.plan?.writes ?? []) await rehearse(write, source.api);
    } catch (error) {
      // An outage is no verdict on the plan. A workload cluster's may be for good, so it is shown.
      const isOutage = error instanceof Unreachable || hasStatus(error, 401, 429);
      if (isOutage && !offer.plan?.writes.some(({ target }) => target.cluster)) return;
      problem = tame(messageOf(error), 300);
    }
    await incidents.update(incident.id, ({ previews }) => {
      previews[offer.hash ?? ''] = { at: Date.now(), problem };
    });
    queues.notify();
  }
  if (due.length > PREVIEWS_PER_JOB) queues.remediate(cluster);
}
