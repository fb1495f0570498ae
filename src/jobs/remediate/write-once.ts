/** Makes each write of a run at most once, whatever is killed, lost or retried. */
import { ApiError, Unreachable } from '../../cluster/api/errors.ts';
import { messageOf } from '../../errors.ts';
import type { Run } from '../../incidents/incident.ts';
import { diffOf, happened, rehearse, typeOf, type Write } from '../../remedies/writes/registry.ts';
import { fetchTarget, refOfTarget } from '../../remedies/writes/write.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import type { Journal } from './journal.ts';
import { leaveEvent } from './kube-event.ts';
import { Refused, refusing } from './refusal.ts';

export async function writeOnce(
  index: number,
  planned: Write,
  journal: Journal,
  context: ClusterContext,
): Promise<void> {
  const write = await rehearse(planned, context.source.api).catch(refusing);
  const version = await versionOf(write, context).catch(refusing);
  await journal.record((run, say) => {
    run.writes[index] = { write, state: 'intended', version };
    say('write-intended', `About to write to ${refOfTarget(write.target)}.`, {
      lines: diffOf([write]),
      quiet: true,
    });
  });

  // The hold is checked between a write's last read and its request. A worker that is paused before
  // that sends nothing, and one that is paused after it sends a resource version that has passed.
  let hasHold = true;
  const api = context.source.api.forCluster(write.target.cluster).gated(async () => {
    hasHold = false;
    await journal.confirm();
    hasHold = true;
  });
  let wasSent: boolean | void;
  try {
    wasSent = await typeOf(write).perform(write, api);
  } catch (error) {
    const isUnknown =
      error instanceof Unreachable || (error instanceof ApiError && error.status >= 500);
    if (isUnknown || !hasHold) throw error;
    await journal.record((run) => (run.writes[index] = { write, state: 'planned' }));
    refusing(error);
  }
  if (wasSent !== false) return recordMade(index, write, journal, context);
  await journal.record((run, say) => {
    run.writes[index] = { write, state: 'made' };
    say('write-needless', `Nothing had to be written to ${refOfTarget(write.target)}.`, {
      quiet: true,
    });
  });
}

async function versionOf(write: Write, { source }: ClusterContext): Promise<string | undefined> {
  const type = typeOf(write);
  const api = source.api.forCluster(write.target.cluster);
  return type.versionOf?.(write, await fetchTarget(write.target, api));
}

/** A write that was perhaps sent, and does not show. Its request may still be on its way. */
export interface Doubt {
  index: number;
  write: Write;
}

/** After a crash or a lost answer, the cluster says whether the intended write was made. */
export async function lookAtIntended(
  journal: Journal,
  context: ClusterContext,
): Promise<Doubt | undefined> {
  const index = journal.run.writes.findIndex(({ state }) => state === 'intended');
  const intended = journal.run.writes[index];
  if (!intended) return undefined;
  const { write, version } = intended;
  const versionNow = await versionOf(write, context).catch(refusing);
  if (await hasArrived({ index, write }, journal, context)) return undefined;
  if (versionNow !== version)
    throw new Refused(
      `It was interrupted, and ${refOfTarget(write.target)} has been edited since.`,
    );
  await journal.record((run) => (run.writes[index] = { write, state: 'planned' }));
  return { index, write };
}

/** Records the write as made if the cluster shows it. */
export async function hasArrived(
  { index, write }: Doubt,
  journal: Journal,
  context: ClusterContext,
): Promise<boolean> {
  if (!(await happened(write, context.source.api).catch(refusing))) return false;
  await recordMade(index, write, journal, context);
  return true;
}

async function recordMade(
  index: number,
  write: Write,
  journal: Journal,
  { source }: ClusterContext,
): Promise<void> {
  const { run } = journal;
  const ref = refOfTarget(write.target);
  const event = {
    id: `${run.id}-${index}`,
    reason: run.undoes ? ('RemedyUndone' as const) : ('RemedyApplied' as const),
    message: `${run.undoes ? 'Undone' : 'Approved'} by ${approversOf(run)} in Slack: ${run.title} (${ref}).`,
  };
  const eventFault = await leaveEvent(event, write.target, source.api).catch(messageOf);

  await journal.record((current, say) => {
    current.writes[index] = { write, state: 'made' };
    say('write-made', `Wrote to ${ref}.`, { quiet: true });
    if (eventFault)
      say('event-failed', `No Kubernetes Event could be left on ${ref}: ${tame(eventFault, 200)}`);
  });
}

export function approversOf({ approvals }: Run): string {
  return approvals.map(({ by }) => (by.name ? `${by.name} (${by.id})` : by.id)).join(' and ');
}
