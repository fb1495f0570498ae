/** Makes each write of a run at most once, whatever is killed, lost or retried. */
import { ApiError, Unreachable } from '../../cluster/api/errors.ts';
import { messageOf } from '../../errors.ts';
import type { Run } from '../../incidents/incident.ts';
import { diffOf, happened, perform, rehearse, type Write } from '../../remedies/writes/registry.ts';
import { refOfTarget } from '../../remedies/writes/write.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import type { Journal } from './journal.ts';
import { leaveEvent } from './kube-event.ts';

/** A request went out and its result is not known. The run stays open until a look settles it. */
export class OutcomeUnknown extends Error {}

export async function writeOnce(
  index: number,
  planned: Write,
  journal: Journal,
  context: ClusterContext,
): Promise<void> {
  const { api } = context.source;
  const write = await rehearse(planned, api);
  await journal.record((run, say) => {
    run.writes[index] = { write, state: 'intended' };
    say('write-intended', `About to write to ${refOfTarget(write.target)}.`, {
      lines: diffOf([write]),
      quiet: true,
    });
  });

  try {
    await perform(write, api);
  } catch (error) {
    if (error instanceof Unreachable || (error instanceof ApiError && error.status >= 500)) {
      throw new OutcomeUnknown(messageOf(error));
    }
    await journal.record((run) => (run.writes[index] = { write, state: 'planned' }));
    throw error;
  }
  await recordMade(index, write, journal, context);
}

/** After a crash or a lost answer, the cluster says whether the intended write was made. */
export async function lookAtIntended(journal: Journal, context: ClusterContext): Promise<void> {
  for (const [index, { write, state }] of journal.run.writes.entries()) {
    if (state !== 'intended') continue;
    const wasMade = await happened(write, context.source.api).catch((error: unknown) => {
      throw new OutcomeUnknown(messageOf(error));
    });
    if (wasMade) await recordMade(index, write, journal, context);
    else await journal.record((run) => (run.writes[index] = { write, state: 'planned' }));
  }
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
