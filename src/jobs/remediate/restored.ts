/** Says that a temporary change has ended: on the object, on the card and in the audit trail. */
import { type Incident, madeWrites, note, type Run } from '../../incidents/incident.ts';
import { NOTE_PATH, type RestoreNote } from '../../remedies/temporary.ts';
import { sameValue, valueAt } from '../../remedies/writes/fields.ts';
import { fetchTarget, refOfTarget, type Target } from '../../remedies/writes/write.ts';
import { tame } from '../../text/untrusted.ts';
import type { ClusterContext } from '../context.ts';
import { leaveEvent } from './kube-event.ts';
import { approversOf } from './write-once.ts';

interface Ending extends Pick<RestoreNote, 'remedy' | 'incident' | 'run' | 'approvers'> {
  target: Target;
  text: string;
  lines?: string[];
}

export async function tellEnded(ending: Ending, context: ClusterContext): Promise<void> {
  const { cluster, source, database, incidents, queues, metrics, log } = context;
  const { target, text, lines, remedy } = ending;
  const event = {
    id: `${ending.run}-${target.uid}`,
    reason: 'RemedyRestored' as const,
    message: `${text} Approved by ${tame(ending.approvers, 200)}.`,
  };
  await leaveEvent(event, target, source.api).catch((error: unknown) =>
    log.warn({ cluster, error }, 'No Event was left'),
  );

  const told = await incidents.update(ending.incident, (incident) => {
    // A note can name any incident, so only one that wrote to this object is told.
    const run = incident.runs.find(
      ({ id, writes }) =>
        id === ending.run && writes.some(({ write }) => write.target.uid === target.uid),
    );
    if (!run) return false;
    if (run.restored && run.writes.length === 1) return true;
    Object.assign(run, { undoable: false, temporary: undefined, restored: true });
    note(incident, Date.now(), 'restored', text, { lines });
    return true;
  });
  if (!told?.result) {
    const at = new Date().toISOString();
    await database.record({
      at,
      action: 'restored',
      text,
      cluster,
      incident: ending.incident,
      lines,
    });
  }
  metrics.remedies.inc({ cluster, remedy, result: 'restored' });
  queues.notify();
}

/** For a run whose note has gone unrecorded: a worker died after restoring, or someone removed it. */
export async function noticeEnded(
  incident: Incident,
  run: Run,
  context: ClusterContext,
): Promise<void> {
  const endings: Pick<Ending, 'target' | 'text'>[] = [];
  for (const write of madeWrites(run).filter((one) => one.type === 'patch')) {
    const { target, changes } = write;
    const stored = await fetchTarget(target, context.source.api.forCluster(target.cluster));
    // The note is a temporary patch's last change. The watch may not have brought it yet.
    if (valueAt(stored, NOTE_PATH) === changes.at(-1)?.to) return;
    const ref = refOfTarget(target);
    const isAsBefore = changes
      .slice(0, -1)
      .every(({ path, from }) => sameValue(valueAt(stored, path), from));
    const how = isAsBefore
      ? 'It is as it was before.'
      : 'Someone has edited it, and their edit stays.';
    endings.push({
      target,
      text: `The temporary change to ${ref} has ended. ${stored ? how : 'The object is gone.'}`,
    });
  }
  const about = { remedy: run.remedy, incident: incident.id, run: run.id };
  for (const ending of endings)
    await tellEnded({ ...about, approvers: approversOf(run), ...ending }, context);
}
