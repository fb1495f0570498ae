/** Clusters, control planes and MachineSets that are stuck with no Machine to show for it. */
import {
  type Cluster,
  Clusters,
  type ControlPlane,
  ControlPlanes,
  type MachineGroup,
  MachineSets,
} from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { controlPlaneChecks } from './checks.ts';
import {
  allConditions,
  conditionWith,
  isError,
  messageIn,
  troubleIn,
  wordsOf,
} from './conditions.ts';
import { explainIdleController } from './controllers.ts';
import { explainEtcd } from './etcd.ts';
import { explainPause } from './pause.ts';
import { explainProvided } from './provider.ts';
import {
  clusterKeyOf,
  clusterNameOf,
  controlPlaneMachines,
  controlPlaneOf,
  hasInfrastructure,
  isJoining,
  isUp,
  machinesAround,
  referred,
} from './relations.ts';
import { illnessOf } from './unhealthy.ts';
import { explainReference } from './without-node.ts';

function awaitsInfrastructure(cluster: Cluster): boolean {
  const isNew = ['Pending', 'Provisioning', 'Failed'].includes(cluster.status.phase ?? '');
  return isNew && Boolean(cluster.spec.infrastructureRef) && !hasInfrastructure(cluster);
}

/** Why an owner cannot make the Machines that it is short of. */
function creationFaultOf(owner: MachineGroup | ControlPlane): Condition | undefined {
  const { metadata, spec, status } = owner;
  if (metadata.deletionTimestamp || (status.replicas ?? 0) >= (spec.replicas ?? 0))
    return undefined;
  return allConditions(owner).find((condition) =>
    condition.type === 'ScalingUp'
      ? condition.status === 'True' && /blocked/.test(condition.message ?? '')
      : ['MachinesCreated', 'Resized'].includes(condition.type) && isError(condition),
  );
}

/** A failing static pod is only an incident here while it holds up a rollout or a scale-up. */
function componentFaultOf(controlPlane: ControlPlane): Condition | undefined {
  const { spec, status } = controlPlane;
  const updated = status.updatedReplicas ?? status.upToDateReplicas ?? status.replicas;
  if (status.replicas === spec.replicas && updated === spec.replicas) return undefined;
  return conditionWith(controlPlane, 'ControlPlaneComponentsHealthy', 'False');
}

function explainHealth(controlPlane: ControlPlane, snapshot: Snapshot): Blocker | undefined {
  const etcd = explainEtcd(controlPlane, snapshot);
  const fault = componentFaultOf(controlPlane);
  if (etcd || !fault) return etcd;
  const pods = controlPlaneMachines(controlPlane, snapshot).flatMap((machine) => {
    const pod = troubleIn(allConditions(machine).filter(({ type }) => type.endsWith('PodHealthy')));
    return pod ? `${pod.type} on ${machine.metadata.name} (${wordsOf(pod)})` : [];
  });
  return because('control-plane-component-down', {
    report: pods.length > 0 ? pods : wordsOf(fault),
  });
}

export function findStuckOwners(snapshot: Snapshot): Symptom[] {
  const clusters = snapshot.list(Clusters).flatMap((cluster) => {
    const { deletionTimestamp, creationTimestamp } = cluster.metadata;
    if (deletionTimestamp) return symptom('cluster-deleting', cluster, deletionTimestamp);
    const waits = awaitsInfrastructure(cluster) && !explainPause(cluster, snapshot);
    return waits ? symptom('cluster-provisioning', cluster, creationTimestamp) : [];
  });
  const controlPlanes = snapshot.list(ControlPlanes).flatMap((controlPlane) => {
    const trouble =
      conditionWith(controlPlane, 'EtcdClusterHealthy', 'False') ?? componentFaultOf(controlPlane);
    if (!trouble || controlPlane.metadata.deletionTimestamp) return [];
    // While Machines come and go, etcd is briefly unhealthy, and those Machines are watched anyway.
    const isChanging = controlPlaneMachines(controlPlane, snapshot).some(
      (machine) => isJoining(machine) || machine.metadata.deletionTimestamp || illnessOf(machine),
    );
    if (isChanging) return [];
    const more = {
      facts: { cluster: clusterNameOf(controlPlane) },
      explain: explainBlockedControlPlane,
    };
    return symptom('control-plane-blocked', controlPlane, trouble.lastTransitionTime, more);
  });
  const short = [...snapshot.list(MachineSets), ...snapshot.list(ControlPlanes)].flatMap(
    (owner) => {
      const fault = creationFaultOf(owner);
      if (!fault || explainPause(owner, snapshot)) return [];
      const more = { facts: { cluster: clusterNameOf(owner) }, explain: explainShortfall };
      return symptom('machines-not-created', owner, fault.lastTransitionTime, more);
    },
  );
  return [...clusters, ...controlPlanes, ...short];
}

function explainBlockedControlPlane(controlPlane: ControlPlane, snapshot: Snapshot): Blocker {
  const facts = {
    get checks() {
      return controlPlaneChecks(controlPlane, snapshot);
    },
  };
  return waitingOn(controlPlane, {
    reason: because('control-plane-held', facts),
    explain: explainHealth,
  });
}

function explainShortfall(owner: MachineGroup | ControlPlane, snapshot: Snapshot): Blocker {
  const fault = creationFaultOf(owner);
  const facts = {
    have: owner.status.replicas ?? 0,
    wanted: owner.spec.replicas,
    report: wordsOf(fault),
  };
  const root = clusterKeyOf(owner);
  if (/does not exist|not found|Cloning|Creation/.test(facts.report)) {
    return because('machine-creation-fails', facts, { root });
  }
  // Preflight checks hold new Machines back for as long as the control plane is changing.
  const reason = because('machine-creation-held', facts, { root });
  const changing = controlPlaneMachines(owner, snapshot).find((machine) => !isUp(machine));
  if (changing) return waitingOn(changing, { reason });
  const controlPlane = controlPlaneOf(owner, snapshot);
  return controlPlane ? waitingOn(controlPlane, { reason, explain: explainHealth }) : reason;
}

export function explainCluster(cluster: Cluster, snapshot: Snapshot): Blocker | undefined {
  const { deletionTimestamp, finalizers } = cluster.metadata;
  if (!deletionTimestamp && !awaitsInfrastructure(cluster)) return undefined;
  const paused = explainPause(cluster, snapshot);
  if (paused) return paused;
  if (!deletionTimestamp)
    return explainReference(cluster, cluster.spec.infrastructureRef, snapshot);
  if (!finalizers.includes('cluster.cluster.x-k8s.io')) return undefined;

  // Workers go first, then the control plane, then the cluster's own infrastructure.
  const reason = because('cluster-not-deleted');
  const machine = machinesAround(cluster, snapshot).find(
    ({ metadata }) => metadata.deletionTimestamp,
  );
  if (machine) return waitingOn(machine, { reason });
  const part = [cluster.spec.controlPlaneRef, cluster.spec.infrastructureRef]
    .map((reference) => referred(reference, cluster, snapshot))
    .find((object) => object?.metadata.deletionTimestamp);
  if (part) return waitingOn(part, { reason, explain: explainProvided });

  const report = messageIn(conditionWith(cluster, 'Deleting', 'True'));
  return (
    explainIdleController(cluster, snapshot) ?? because('cluster-deletion-stalled', { report })
  );
}
