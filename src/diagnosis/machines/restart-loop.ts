/** A health check replaces a Machine that fails to start, so in a loop none of them grows old. */
import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import { Events } from '../../cluster/objects/event.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { groupBy, lastSeen } from '../indexes.ts';
import { machinesAround } from './relations.ts';

/** One failed start is bad luck, and so may two be. */
const LOOP_LENGTH = 3;

/** Machines that were marked unhealthy and are gone, with no sign that they ever had a Node. */
function failedStarts(snapshot: Snapshot): { ref: string; at: number }[] {
  const events = snapshot
    .list(Events)
    .filter(({ involvedObject }) => involvedObject.kind === 'Machine');
  const byMachine = groupBy(
    events,
    ({ involvedObject: about }) => `${about.namespace}/${about.name}`,
  );
  return [...byMachine].flatMap(([ref, own]) => {
    const marked = own.find(({ reason }) => reason === 'MachineMarkedUnhealthy');
    if (!marked || own.some(({ reason = '' }) => /NodeRef|Drain/.test(reason))) return [];
    const { name, namespace } = marked.involvedObject;
    return snapshot.get(Machines, name, namespace) ? [] : { ref, at: lastSeen(marked) };
  });
}

/** When this Machine's predecessors began to fail. Undefined when there is no such loop. */
export function loopStartOf(machine: Machine, snapshot: Snapshot): string | undefined {
  const { namespace, creationTimestamp } = machine.metadata;
  const owner = controllerOf(machine)?.name;
  if (!owner) return undefined;
  const failures = snapshot
    .memo(failedStarts)
    .filter(({ ref }) => ref.startsWith(`${namespace}/${owner}-`));
  if (failures.length < LOOP_LENGTH) return undefined;

  const first = Math.min(...failures.map(({ at }) => at), Date.parse(creationTimestamp ?? ''));
  const hasRecovered = machinesAround(machine, snapshot).some(
    ({ metadata, status }) =>
      status.nodeRef && Date.parse(metadata.creationTimestamp ?? '') > first,
  );
  return hasRecovered || !first ? undefined : new Date(first).toISOString();
}
