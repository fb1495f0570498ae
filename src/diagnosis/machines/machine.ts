import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { withChecks } from './checks.ts';
import { explainDeletion } from './deleting.ts';
import { explainPause } from './pause.ts';
import { deletionMovedAt, provisioningMovedAt } from './progress.ts';
import { clusterNameOf, isControlPlane, MACHINE_FINALIZER } from './relations.ts';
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
      symptoms.push(symptom('machine-deleting', machine, deletionMovedAt(machine, snapshot), more));
    } else if (status.nodeRef) {
      const since = illness?.lastTransitionTime ?? status.lastUpdated;
      symptoms.push(symptom('machine-unhealthy', machine, since, more));
    } else if (!lacksStatus(machine, snapshot)) {
      const id = isControlPlane(machine)
        ? 'control-plane-machine-provisioning'
        : 'machine-provisioning';
      symptoms.push(symptom(id, machine, provisioningMovedAt(machine, snapshot), more));
    }
  }
  return symptoms;
}

/** An export or a backup may leave the status out. A pause would explain that too, and is a cause. */
function lacksStatus(machine: Machine, snapshot: Snapshot): boolean {
  const { spec, status } = machine;
  const isBare = Boolean(spec.providerID) && !status.phase && status.conditions.length === 0;
  return isBare && snapshot.origin === 'dump' && !explainPause(machine, snapshot);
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
