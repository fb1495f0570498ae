/** Clusters that do not come up, take no changes, or do not go. */
import { type Cluster, Clusters, MachinePools } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import {
  allConditions,
  conditionWith,
  isError,
  messageIn,
  troubleIn,
  wordsOf,
  WRITE_CONFLICT,
} from './conditions.ts';
import { explainIdleController } from './controllers.ts';
import { explainPause } from './pause.ts';
import { explainProvided } from './provider.ts';
import {
  clusterKeyOf,
  controlPlaneOf,
  hasInfrastructure,
  machinesAround,
  referred,
} from './relations.ts';
import { explainReference } from './without-node.ts';

export function findStuckClusters(snapshot: Snapshot): Symptom[] {
  return snapshot.list(Clusters).flatMap((cluster) => symptomOf(cluster, snapshot) ?? []);
}

function symptomOf(cluster: Cluster, snapshot: Snapshot): Symptom | undefined {
  const { deletionTimestamp, creationTimestamp } = cluster.metadata;
  if (deletionTimestamp) return symptom('cluster-deleting', cluster, deletionTimestamp);
  if (explainPause(cluster, snapshot)) return undefined;
  if (awaitsInfrastructure(cluster))
    return symptom('cluster-provisioning', cluster, creationTimestamp);

  const reporting = (id: string, cause: string, fault: Condition | undefined) =>
    fault &&
    symptom(id, cluster, fault.lastTransitionTime, {
      explain: () => because(cause, { report: wordsOf(fault) }),
    });
  return (
    reporting('cluster-provisioning', 'cluster-cannot-start', startFaultOf(cluster, snapshot)) ??
    reporting('cluster-not-updated', 'topology-fails', topologyFaultOf(cluster))
  );
}

function awaitsInfrastructure(cluster: Cluster): boolean {
  const isNew = ['Pending', 'Provisioning', 'Failed'].includes(cluster.status.phase ?? '');
  return isNew && Boolean(cluster.spec.infrastructureRef) && !hasInfrastructure(cluster);
}

/** Why a new Cluster fails before it has a Machine to show for it. */
function startFaultOf(cluster: Cluster, snapshot: Snapshot): Condition | undefined {
  if (conditionWith(cluster, 'ControlPlaneInitialized', 'True')) return undefined;
  // The infrastructure, a KubeadmControlPlane and Machines each report their own faults.
  if (cluster.spec.infrastructureRef && !hasInfrastructure(cluster)) return undefined;
  if (controlPlaneOf(cluster, snapshot) || machinesAround(cluster, snapshot).length > 0)
    return undefined;
  const told = allConditions(cluster).filter(({ type }) => /^(Topology|ControlPlane)/.test(type));
  return troubleIn(told.filter(isError));
}

/** The condition is also False throughout an upgrade, and while one is deferred or held by a hook. */
function topologyFaultOf(cluster: Cluster): Condition | undefined {
  const found = conditionWith(cluster, 'TopologyReconciled', 'False');
  const isLasting = !found?.message?.includes(WRITE_CONFLICT);
  return isLasting && found?.reason?.endsWith('ReconcileFailed') ? found : undefined;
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
  const isDeleting = (part: KubeObject | undefined): boolean =>
    Boolean(part?.metadata.deletionTimestamp);
  const worker =
    machinesAround(cluster, snapshot).find(isDeleting) ??
    snapshot
      .list(MachinePools, cluster.metadata.namespace)
      .find((pool) => isDeleting(pool) && clusterKeyOf(pool) === clusterKeyOf(cluster));
  if (worker) return waitingOn(worker, { reason });
  const part = [cluster.spec.controlPlaneRef, cluster.spec.infrastructureRef]
    .map((reference) => referred(reference, cluster, snapshot))
    .find(isDeleting);
  if (part) return waitingOn(part, { reason, explain: explainProvided });

  const hook = allConditions(cluster).find((found) => found.reason === 'LifecycleHookBlocking');
  const report = messageIn(conditionWith(cluster, 'Deleting', 'True')) || messageIn(hook);
  return (
    explainIdleController(cluster, snapshot) ?? because('cluster-deletion-stalled', { report })
  );
}
