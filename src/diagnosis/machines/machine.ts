import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import { Events } from '../../cluster/objects/event.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { groupBy, lastSeen } from '../indexes.ts';
import { withChecks } from './checks.ts';
import { explainDeletion } from './deleting.ts';
import { clusterNameOf, isControlPlane, MACHINE_FINALIZER, machinesAround } from './relations.ts';
import { lastMoveOf } from './stages.ts';
import { explainUnhealthy, illnessOf } from './unhealthy.ts';
import { explainMissingNode } from './without-node.ts';

export function findStuckMachines(snapshot: Snapshot): Symptom[] {
  const symptoms: Symptom[] = [];
  for (const machine of snapshot.list(Machines)) {
    const { metadata, status } = machine;
    const illness = illnessOf(machine);
    if (status.nodeRef && !metadata.deletionTimestamp && !illness && status.phase !== 'Failed')
      continue;

    const more = { facts: { cluster: clusterNameOf(machine) } };
    if (metadata.deletionTimestamp) {
      symptoms.push(symptom('machine-deleting', machine, lastMoveOf(machine, snapshot), more));
    } else if (status.nodeRef) {
      const since = illness?.lastTransitionTime ?? status.lastUpdated;
      symptoms.push(symptom('machine-unhealthy', machine, since, more));
    } else {
      const id = isControlPlane(machine)
        ? 'control-plane-machine-provisioning'
        : 'machine-provisioning';
      symptoms.push(symptom(id, machine, provisioningSince(machine, snapshot), more));
    }
  }
  return symptoms;
}

/** The first link carries the checks that suit any cause. The next one finds the cause. */
export function explainMachine(machine: Machine, snapshot: Snapshot): Blocker | undefined {
  const { metadata, status } = machine;
  const ask = (cause: string, explain: typeof explainDeletion): Blocker =>
    waitingOn(machine, { reason: because(cause, withChecks(machine, snapshot)), explain });

  if (metadata.deletionTimestamp) {
    // Once Cluster API has let go, it is an object like any other that a finalizer holds.
    const isOthers =
      metadata.finalizers.length > 0 && !metadata.finalizers.includes(MACHINE_FINALIZER);
    return isOthers ? undefined : ask('machine-not-deleted', explainDeletion);
  }
  if (!status.nodeRef) return ask('machine-without-node', explainMissingNode);
  const isBroken = illnessOf(machine) ?? status.phase === 'Failed';
  return isBroken ? ask('machine-broken', explainUnhealthy) : undefined;
}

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

/** A health check replaces a Machine that fails to start, so in a loop none of them grows old. */
function provisioningSince(machine: Machine, snapshot: Snapshot): string | undefined {
  const { namespace, creationTimestamp } = machine.metadata;
  const owner = controllerOf(machine)?.name;
  if (!owner) return creationTimestamp;
  const failures = snapshot
    .memo(failedStarts)
    .filter(({ ref }) => ref.startsWith(`${namespace}/${owner}-`));
  if (failures.length < LOOP_LENGTH) return creationTimestamp;

  const first = Math.min(...failures.map(({ at }) => at), Date.parse(creationTimestamp ?? ''));
  const hasRecovered = machinesAround(machine, snapshot).some(
    ({ metadata, status }) =>
      status.nodeRef && Date.parse(metadata.creationTimestamp ?? '') > first,
  );
  return hasRecovered || !first ? creationTimestamp : new Date(first).toISOString();
}
