/** The one runner: every approved plan and every Undo goes through here. */
import { messageOf } from '../../errors.ts';
import { frozenBecause } from '../../incidents/brakes.ts';
import { isActive, madeWrites, type Run } from '../../incidents/incident.ts';
import { APPROVAL_LIFE_MS } from '../../incidents/standing.ts';
import type { Plan } from '../../remedies/remedy.ts';
import { withNote } from '../../remedies/temporary.ts';
import { rehearse, type Write } from '../../remedies/writes/registry.ts';
import { formatDuration, MINUTE, SECOND } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import { Journal, Superseded } from './journal.ts';
import { replan } from './replan.ts';
import { approversOf, lookAtIntended, OutcomeUnknown, writeOnce } from './write-once.ts';

/**
 * A half-made plan cannot be planned again, since the cluster is no longer as it was. It is finished
 * after a crash only while its guards' verdict is this recent.
 */
const RESUME_WITHIN_MS = 2 * MINUTE;
/** Controllers usually react to a fix within this time. */
const FIRST_LOOK_MS = 2 * SECOND;

class Refused extends Error {}

/** Carries out a cluster's runs one by one: an interrupted one first, then in order of approval. */
export async function runApproved(context: ClusterContext): Promise<void> {
  const incidents = await context.incidents.withActiveRuns(context.cluster);
  const order = ({ state, approvals }: Run): number =>
    state === 'applying' ? 0 : (approvals.at(-1)?.at ?? 0);
  const runs = incidents
    .flatMap(({ id, runs }) => runs.filter(isActive).map((run) => ({ incident: id, run })))
    .sort((a, b) => order(a.run) - order(b.run));

  for (const { incident, run } of runs) {
    const journal = await Journal.claim(incident, run.id, context);
    try {
      if (journal) await carryOut(journal, context);
    } catch (error) {
      if (error instanceof Superseded) return;
      throw error;
    } finally {
      context.queues.notify();
    }
  }
}

async function carryOut(journal: Journal, context: ClusterContext): Promise<void> {
  await lookAtIntended(journal, context);
  try {
    const { writes } = journal.run;
    if (writes.length === 0 || writes.some(({ state }) => state !== 'made'))
      await clear(journal, context);
    for (const [index, { write, state }] of journal.run.writes.entries()) {
      if (state === 'made') continue;
      await checkBrakes(journal.run, context);
      await writeOnce(index, write, journal, context);
    }
    await conclude(journal);
  } catch (error) {
    // The next job takes an open run up again, and looks before it writes.
    const isOpen =
      error instanceof OutcomeUnknown ||
      journal.run.writes.some(({ state }) => state === 'intended');
    if (isOpen || error instanceof Superseded) throw error;
    await abandon(journal, tame(messageOf(error), 500));
  }

  const { cluster, metrics, log, queues } = context;
  const { remedy, state, id } = journal.run;
  const result = state === 'watching' || state === 'fixed' ? 'applied' : state;
  metrics.remedies.inc({ cluster, remedy, result });
  log.info(
    { cluster, incident: journal.incident.id, run: id, remedy, result },
    journal.run.detail ?? journal.run.title,
  );
  queues.check(cluster, FIRST_LOOK_MS);
}

async function checkBrakes(
  { approvals }: Run,
  { brakes, settings }: ClusterContext,
): Promise<void> {
  if (!settings.remedies.enabled)
    throw new Refused('Remedies are switched off in the configuration.');
  if (approvals.some(({ at }) => Date.now() - at >= APPROVAL_LIFE_MS)) {
    throw new Refused(`The approval lapsed after ${formatDuration(APPROVAL_LIFE_MS)}.`);
  }
  const freeze = await brakes.frozen();
  if (freeze) throw new Refused(frozenBecause(freeze));
}

/** Everything that must hold before the next write. */
async function clear(journal: Journal, context: ClusterContext): Promise<void> {
  const { run, incident } = journal;
  const { cluster, source, brakes, settings } = context;
  await checkBrakes(run, context);
  if (madeWrites(run).length > 0) {
    if (run.undoes || Date.now() - (run.guardsPassedAt ?? 0) < RESUME_WITHIN_MS) return;
    throw new Refused('It was interrupted, and too long ago to go on safely.');
  }
  if (run.undoes) {
    for (const { write } of run.writes) await rehearse(write, source.api);
    return;
  }

  const plan = await replan(incident, run, context);
  if ('refused' in plan) throw new Refused(plan.refused);
  const now = Date.now();
  const deadline = plan.temporary?.forMs === undefined ? undefined : now + plan.temporary.forMs;
  const writes: Write[] = [];
  for (const write of plan.writes)
    writes.push(noted(await rehearse(write, source.api), plan, deadline, journal));

  const { hourlyCap } = settings.remedies;
  if (!(await brakes.admit(cluster, run.id, hourlyCap, now))) {
    throw new Refused(
      `${plural(hourlyCap, 'remedy has', 'remedies have')} run here in the last hour, which is the cap.`,
    );
  }
  await journal.record((current) => {
    current.writes = writes.map((write) => ({ write, state: 'planned' }));
    current.guardsPassedAt = now;
    current.clearsWithinMs = plan.clearsWithinMs;
    current.temporary = plan.temporary && { deadline };
  });
}

function noted(
  write: Write,
  { temporary }: Plan,
  deadline: number | undefined,
  { run, incident }: Journal,
): Write {
  if (!temporary || write.type !== 'patch') return write;
  return withNote(write, {
    remedy: run.remedy,
    incident: incident.id,
    run: run.id,
    approvers: approversOf(run),
    subject: temporary.subject,
    deadline: deadline === undefined ? undefined : new Date(deadline).toISOString(),
  });
}

function conclude(journal: Journal): Promise<void> {
  return journal.record((run, say, incident) => {
    run.appliedAt = Date.now();
    const undone = incident.runs.find(({ id }) => id === run.undoes);
    if (run.undoes) {
      run.state = 'undone';
      if (undone) Object.assign(undone, { state: 'undone', undoable: false, temporary: undefined });
      return say('undone', `Undone: ${run.title}.`);
    }
    // A check may have seen the incident clear while the last writes were being made.
    run.state = {
      open: 'watching' as const,
      resolved: 'fixed' as const,
      merged: 'not-fixed' as const,
    }[incident.state];
    say(
      'applied',
      `Applied: ${run.title}.${run.state === 'watching' ? ' Watching whether it clears.' : ''}`,
    );
  });
}

function abandon(journal: Journal, reason: string): Promise<void> {
  return journal.record((run, say) => {
    const made = madeWrites(run).length;
    const sentence = /[.!?]$/.test(reason) ? reason : `${reason}.`;
    run.state = made > 0 ? 'failed' : 'refused';
    run.detail = `${sentence} ${made > 0 ? `${made} of ${plural(run.writes.length, 'write')} went through.` : 'Nothing was written.'}`;
    if (made === 0) delete run.temporary;
    say(
      run.state,
      `${made > 0 ? 'Stopped' : 'Refused'}: ${run.undoes ? 'undo of ' : ''}${run.title}. ${run.detail}`,
    );
  });
}
