/** Takes temporary changes back. The notes on the objects decide; Redis is only told. */
import { settle } from '../../cluster/snapshot.ts';
import { messageOf } from '../../errors.ts';
import type { TemporaryChange } from '../../incidents/cluster-status.ts';
import { type Incident, isActive, madeWrites, note, type Run } from '../../incidents/incident.ts';
import { restoration } from '../../remedies/temporary.ts';
import { diffOf, perform, rehearse } from '../../remedies/writes/registry.ts';
import { fetchTarget, refOfTarget } from '../../remedies/writes/write.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import { changesIn, type Found, type InForce, WorkloadSearch } from './in-force.ts';
import { noticeEnded, tellEnded } from './restored.ts';

export class Restorer {
  readonly #search: WorkloadSearch;

  constructor(private readonly context: ClusterContext) {
    this.#search = new WorkloadSearch(context);
  }

  async restore(): Promise<void> {
    const { context } = this;
    const { cluster, statuses, log } = context;
    const [known] = await statuses.temporaryChanges([cluster]);
    if (!known) this.#search.startOver();
    this.#search.advance();
    const runs = await temporaryRuns(known ?? [], context);
    const named = [
      ...runs.flatMap(({ run }) => madeWrites(run).map(({ target }) => target.cluster)),
      ...(known ?? []).map(({ workloadCluster }) => workloadCluster),
      ...this.#search.found,
    ];
    const found = await find([...new Set([undefined, ...named])], context);
    for (const [name, { complete }] of found) if (name && complete) this.#search.found.delete(name);
    const changes = [...found.values()].flatMap((one) => one.changes);

    const remaining: InForce[] = [];
    for (const change of changes) {
      const { run } = runs.find((one) => one.run.id === change.note.run) ?? {};
      // While the note is there, an interrupted run can still tell that its write was made.
      if (!change.ended || (run && isActive(run))) remaining.push(change);
      else if (!(await tryToTakeBack(change, context))) remaining.push(change);
    }
    for (const { incident, run } of runs) {
      if (isActive(run) || changes.some((change) => change.note.run === run.id)) continue;
      if (!madeWrites(run).every(({ target }) => found.get(target.cluster)?.complete)) continue;
      await noticeEnded(incident, run, context).catch((error: unknown) =>
        log.warn({ cluster, error }, 'A temporary change could not be looked at'),
      );
    }

    const seen = new Set(changes.map(({ target }) => refOfTarget(target)));
    const unseen = (known ?? []).filter(
      ({ ref, workloadCluster }) => !found.get(workloadCluster)?.complete && !seen.has(ref),
    );
    await statuses.setTemporaryChanges(cluster, [...remaining.map(summaryOf), ...unseen]);
  }
}

/** A change with no time limit can outlast the tracking of its incident. */
async function temporaryRuns(
  known: readonly TemporaryChange[],
  { cluster, incidents }: ClusterContext,
): Promise<{ incident: Incident; run: Run }[]> {
  const tracked = await incidents.tracked(cluster);
  const older = new Set(known.map(({ incident }) => incident));
  for (const { id } of tracked) older.delete(id);
  return [...tracked, ...(await incidents.getMany([...older]))]
    .filter((incident) => incident.cluster === cluster)
    .flatMap((incident) =>
      incident.runs.filter((run) => run.temporary).map((run) => ({ incident, run })),
    );
}

/** By workload cluster, or undefined for the cluster itself. */
async function find(
  clusters: readonly (string | undefined)[],
  { source, rules }: ClusterContext,
): Promise<Map<string | undefined, Found>> {
  const read = (): Promise<Map<string | undefined, Found>> =>
    settle(source, (snapshot) => {
      const entries = clusters.map((name) => {
        const [namespace = '', own] = name?.split('/') ?? [];
        const one = own ? snapshot.workloadCluster(namespace, own) : snapshot;
        return [name, changesIn(one, rules.library)] as const;
      });
      return new Map(entries);
    });
  const started = Date.now();
  const found = await read();
  if (![...found.values()].some(({ changes }) => changes.some(({ ended }) => ended))) return found;
  await source.confirm(started);
  return read();
}

function summaryOf({ target, note: { remedy, incident, deadline } }: InForce): TemporaryChange {
  return { ref: refOfTarget(target), workloadCluster: target.cluster, remedy, incident, deadline };
}

async function tryToTakeBack(change: InForce, context: ClusterContext): Promise<boolean> {
  const { cluster, incidents, queues, log } = context;
  try {
    await takeBack(change, context);
    return true;
  } catch (error) {
    const object = refOfTarget(change.target);
    log.error({ cluster, object, error }, 'A temporary change could not be restored yet');
    const text = `${object} could not be restored, and I will keep trying: ${tame(messageOf(error), 300)}`;
    await incidents.update(change.note.incident, (incident) => {
      const isOwn = incident.runs.some(({ id, temporary }) => id === change.note.run && temporary);
      if (isOwn && incident.history.at(-1)?.action !== 'failed')
        note(incident, Date.now(), 'failed', text);
    });
    queues.notify();
    return false;
  }
}

async function takeBack(
  { object, target, note: found, ended }: InForce,
  context: ClusterContext,
): Promise<void> {
  const { cluster, source, database } = context;
  const stored = await fetchTarget(target, source.api.forCluster(target.cluster));
  const way = stored && restoration(stored, object, target);
  if (!way) return;

  const ref = refOfTarget(target);
  const lines = diffOf([way.write]);
  const write = await rehearse(way.write, source.api);
  await database.record({
    at: new Date().toISOString(),
    action: 'write-intended',
    text: `About to restore ${ref}.`,
    cluster,
    incident: found.incident,
    lines,
  });
  await perform(write, source.api);

  const text = way.editedSince
    ? `The temporary change to ${ref} has ended, as ${ended}. Someone edited it meanwhile, and their edit stays.`
    : `Restored ${ref}, as ${ended}.`;
  await tellEnded({ ...found, target, text, lines }, context);
}
