import { ClusterVersions } from '../../cluster/objects/openshift.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { explains, type Family } from '../blocker.ts';
import { explainCleanupPod } from './cleanup-pod.ts';
import { explainClusterVersion, findStalledUpgrades } from './cluster-version.ts';

export const openshift: Family = {
  detectors: [findStalledUpgrades],
  explainers: [explains(ClusterVersions, explainClusterVersion), explains(Pods, explainCleanupPod)],
};
