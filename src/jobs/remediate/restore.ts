/** Takes temporary changes back. It goes by the notes on the objects, so it needs nothing from Redis. */
import type { KubeObject } from '../../cluster/objects/object.ts';
import { settle, type Snapshot } from '../../cluster/snapshot.ts';
import { messageOf } from '../../errors.ts';
import type { TemporaryChange } from '../../incidents/cluster-status.ts';
import { madeWrites, note } from '../../incidents/incident.ts';
import { contained } from '../../playbooks/examine.ts';
import { remedies } from '../../remedies/registry.ts';
import { noteOn, restoration, type RestoreNote } from '../../remedies/temporary.ts';
import { diffOf, perform, rehearse } from '../../remedies/writes/registry.ts';
import { fetchTarget, refOfTarget, type Target, targetOf } from '../../remedies/writes/write.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import { leaveEvent } from './kube-event.ts';

interface InForce {
  object: KubeObject;
  target: Target;
  note: RestoreNote;
  /** Why it should be taken back now. */
  ended?: string;
}

export async function restore(context: ClusterContext): Promise<void> {
  const { cluster, source, statuses, log } = context;
  const workloadClusters = await clustersWithChanges(context);
  const changes = await settle(source, (snapshot) => {
    const others = workloadClusters.map((name) =>
      snapshot.workloadCluster(...(name.split('/') as [string, string])),
    );
    return [snapshot, ...others].flatMap(changesIn);
  });

  const remaining: TemporaryChange[] = [];
  for (const change of changes) {
    const {
      target,
      note: { remedy, incident, deadline },
    } = change;
    try {
      if (change.ended) {
        await takeBack(change, context);
        continue;
      }
    } catch (error) {
      log.error(
        { cluster, object: refOfTarget(target), error },
        'A temporary change could not be restored yet',
      );
      await tellOfFailure(change, error, context);
    }
    remaining.push({
      ref: refOfTarget(target),
      workloadCluster: target.cluster,
      remedy,
      incident,
      deadline,
    });
  }
  await statuses.setTemporaryChanges(cluster, remaining);
}

async function clustersWithChanges({
  cluster,
  incidents,
  statuses,
}: ClusterContext): Promise<string[]> {
  const [tracked, [known = []]] = await Promise.all([
    incidents.tracked(cluster),
    statuses.temporaryChanges([cluster]),
  ]);
  const writes = tracked.flatMap(({ runs }) =>
    runs.filter(({ temporary }) => temporary).flatMap(madeWrites),
  );
  const names = [
    ...writes.map(({ target }) => target.cluster),
    ...known.map((one) => one.workloadCluster),
  ];
  return [...new Set(names.filter((name) => name !== undefined))];
}

function changesIn(snapshot: Snapshot): InForce[] {
  return remedies
    .filter((remedy) => 'isOver' in remedy)
    .flatMap((remedy) =>
      remedy.needs
        .flatMap(({ kind, verb }) => (verb === 'patch' ? snapshot.list(kind) : []))
        .flatMap((object) => {
          const found = noteOn(object);
          if (found?.remedy !== remedy.id) return [];
          const isOver = contained(snapshot, remedy.id, () =>
            remedy.isOver?.(found.subject, snapshot),
          );
          const isLate = found.deadline !== undefined && Date.parse(found.deadline) <= snapshot.now;
          const ended =
            (isOver && 'it is no longer needed') || (isLate && 'its time is up') || undefined;
          return { object, target: targetOf(object, snapshot), note: found, ended };
        }),
    );
}

async function takeBack(
  { object, target, note: found, ended }: InForce,
  context: ClusterContext,
): Promise<void> {
  const { cluster, source, database, incidents, queues, metrics } = context;
  const stored = await fetchTarget(target, source.api.forCluster(target.cluster));
  const way = stored && restoration(stored, object, target);
  if (!way) return;

  const ref = refOfTarget(target);
  const lines = diffOf([way.write]);
  const audit = { cluster, incident: found.incident, lines };
  const write = await rehearse(way.write, source.api);
  await database.record({
    at: new Date().toISOString(),
    action: 'write-intended',
    text: `About to restore ${ref}.`,
    ...audit,
  });
  await perform(write, source.api);

  const text = way.editedSince
    ? `The temporary change to ${ref} has ended, as ${ended}. Someone edited it meanwhile, and their edit stays.`
    : `Restored ${ref}, as ${ended}.`;
  const event = {
    id: `${found.run}-${target.uid}`,
    reason: 'RemedyRestored' as const,
    message: `${text} Approved by ${found.approvers}.`,
  };
  await leaveEvent(event, target, source.api).catch((error: unknown) =>
    context.log.warn({ cluster, error }, 'No Event was left'),
  );
  const told = await incidents.update(found.incident, (incident) => {
    const run = incident.runs.find(({ id }) => id === found.run);
    if (run) Object.assign(run, { undoable: false, temporary: undefined, restored: true });
    note(incident, Date.now(), 'restored', text, { lines });
  });
  if (!told)
    await database.record({ at: new Date().toISOString(), action: 'restored', text, ...audit });
  metrics.remedies.inc({ cluster, remedy: found.remedy, result: 'restored' });
  queues.notify();
}

async function tellOfFailure(
  { target, note: found }: InForce,
  error: unknown,
  { incidents, queues }: ClusterContext,
): Promise<void> {
  const text = `${refOfTarget(target)} could not be restored, and I will keep trying: ${tame(messageOf(error), 300)}`;
  await incidents.update(found.incident, (incident) => {
    if (incident.history.at(-1)?.action !== 'failed') note(incident, Date.now(), 'failed', text);
  });
  queues.notify();
}
