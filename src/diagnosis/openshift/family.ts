import { ClusterOperators, ClusterVersions, ConfigPools } from '../../cluster/objects/openshift.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { explains, type Family } from '../blocker.ts';
import { explainCleanupPod } from './cleanup-pod.ts';
import { explainClusterVersion, findStalledUpgrades } from './cluster-version.ts';
import { explainGuardPod } from './guard-pods.ts';
import { findStuckOpenShiftMachines } from './machine-api.ts';
import { explainOperator } from './operators.ts';
import { explainPool, findStalledPools } from './pools.ts';

export const openshift: Family = {
  detectors: [findStalledUpgrades, findStalledPools, findStuckOpenShiftMachines],
  explainers: [
    explains(ClusterVersions, explainClusterVersion),
    explains(ClusterOperators, explainOperator),
    explains(ConfigPools, explainPool),
    explains(Pods, explainCleanupPod),
    explains(Pods, explainGuardPod),
  ],
};
