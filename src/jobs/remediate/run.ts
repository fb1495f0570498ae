/** The one runner: every approved plan and every Undo goes through here. */
import { frozenBecause } from '../../incidents/brakes.ts';
import { isActive, madeWrites, type Run } from '../../incidents/incident.ts';
import { APPROVAL_LIFE_MS } from '../../incidents/standing.ts';
import type { Plan } from '../../remedies/remedy.ts';
import { mayHaveLeft, withNote } from '../../remedies/temporary.ts';
import { rehearse, type Write } from '../../remedies/writes/registry.ts';
import { formatDuration, MINUTE, SECOND } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import { abandon, conclude } from './ending.ts';
import { Journal, Superseded } from './journal.ts';
import { Refused, refusing } from './refusal.ts';
import { replan } from './replan.ts';
import { approversOf, hasArrived, lookAtIntended, writeOnce } from './write-once.ts';

/**
 * A half-made plan cannot be planned again, since the cluster is no longer as it was. It is finished
 * after a crash only while its guards' verdict is this recent.
 */
const RESUME_WITHIN_MS = 2 * MINUTE;
/** Longer than an API server's restart, and no longer than an approver keeps watching. */
const OUTAGE_MS = 2 * MINUTE;
/** Controllers usually react to a fix within this time. */
const FIRST_LOOK_MS = 2 * SECOND;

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
  try {
    await makeWrites(journal, context);
    await conclude(journal);
  } catch (error) {
    // Otherwise the next job takes the run up again, and looks before it writes.
    if (!(error instanceof Refused) || (error.mayPass && isWorthWaiting(journal.run))) throw error;
    await abandon(journal, tame(error.message, 500));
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

/** Whether a write was made is worth waiting longer to learn. */
function isWorthWaiting({ approvals, writes }: Run): boolean {
  const waited = Date.now() - (approvals.at(-1)?.at ?? 0);
  return waited < (writes.some(({ state }) => state === 'intended') ? APPROVAL_LIFE_MS : OUTAGE_MS);
}

async function makeWrites(journal: Journal, context: ClusterContext): Promise<void> {
  const doubt = await lookAtIntended(journal, context);
  try {
    const { writes } = journal.run;
    if (writes.length === 0 || writes.some(({ state }) => state !== 'made'))
      await clear(journal, context);
    for (const [index, { write, state }] of journal.run.writes.entries()) {
      if (state === 'made') continue;
      await checkBrakes(journal.run, context);
      await writeOnce(index, write, journal, context);
    }
  } catch (error) {
    // What stopped it may be the earlier request, arriving late.
    const isOpen =
      error instanceof Refused && doubt && journal.run.writes[doubt.index]?.state !== 'made';
    if (!isOpen || !(await hasArrived(doubt, journal, context))) throw error;
    await makeWrites(journal, context);
  }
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
    for (const { write } of run.writes) await rehearse(write, source.api).catch(refusing);
    return;
  }

  const plan = await replan(incident, run, context);
  const now = Date.now();
  const deadline = plan.temporary?.forMs === undefined ? undefined : now + plan.temporary.forMs;
  const writes: Write[] = [];
  for (const write of plan.writes) {
    const rehearsed = await rehearse(write, source.api).catch(refusing);
    writes.push(noted(rehearsed, plan, deadline, journal, context));
  }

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
  { rules }: ClusterContext,
): Write {
  if (!temporary || write.type !== 'patch') return write;
  const about = {
    remedy: run.remedy,
    incident: incident.id,
    run: run.id,
    approvers: approversOf(run),
    subject: temporary.subject,
    deadline: deadline === undefined ? undefined : new Date(deadline).toISOString(),
  };
  const remedy = rules.library.remedy(run.remedy);
  if (!mayHaveLeft(remedy, { ...about, changes: write.changes }, write.target))
    throw new Refused('This change could not be restored afterwards.');
  return withNote(write, about);
}
