import { conditionOf, isTrue } from '../../cluster/objects/object.ts';
import { type ClusterVersion, ClusterVersions } from '../../cluster/objects/openshift.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom } from '../blocker.ts';
import { blockedByCleanupPod } from './cleanup-pod.ts';

export function findStalledUpgrades(snapshot: Snapshot): Symptom[] {
  return snapshot
    .list(ClusterVersions)
    .filter(
      (version) => isTrue(version, 'Failing') && version.status.history[0]?.state === 'Partial',
    )
    .map((version) =>
      symptom('upgrade-stalled', version, conditionOf(version, 'Failing')?.lastTransitionTime, {
        facts: { version: version.status.desired.version ?? 'the new release' },
      }),
    );
}

export function explainClusterVersion(
  version: ClusterVersion,
  snapshot: Snapshot,
): Blocker | undefined {
  const failing = conditionOf(version, 'Failing');
  if (failing?.status !== 'True') return undefined;
  return (
    blockedByCleanupPod(version, snapshot) ??
    because('upgrade-failing', { reason: failing.reason, message: failing.message })
  );
}
