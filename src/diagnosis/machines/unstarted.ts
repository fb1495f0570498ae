/** A new Cluster that fails before it has a Machine to show for it. */
import { type Cluster, Clusters } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Symptom, symptom } from '../blocker.ts';
import { allConditions, conditionWith, isError, troubleIn, wordsOf } from './conditions.ts';
import { explainPause } from './pause.ts';
import { controlPlaneOf, hasInfrastructure, machinesAround } from './relations.ts';

function startFaultOf(cluster: Cluster, snapshot: Snapshot): Condition | undefined {
  if (conditionWith(cluster, 'ControlPlaneInitialized', 'True')) return undefined;
  // The infrastructure, a KubeadmControlPlane and Machines each report their own faults.
  if (cluster.spec.infrastructureRef && !hasInfrastructure(cluster)) return undefined;
  if (controlPlaneOf(cluster, snapshot) || machinesAround(cluster, snapshot).length > 0)
    return undefined;
  const told = allConditions(cluster).filter(({ type }) => /^(Topology|ControlPlane)/.test(type));
  return troubleIn(told.filter(isError));
}

export function findUnstartedClusters(snapshot: Snapshot): Symptom[] {
  return snapshot.list(Clusters).flatMap((cluster) => {
    const fault = startFaultOf(cluster, snapshot);
    if (!fault || cluster.metadata.deletionTimestamp || explainPause(cluster, snapshot)) return [];
    const explain = () => because('cluster-cannot-start', { report: wordsOf(fault) });
    return symptom('cluster-provisioning', cluster, fault.lastTransitionTime, { explain });
  });
}
