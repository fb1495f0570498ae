import { conditionOf, isTrue } from '../../cluster/objects/object.ts';
import { Claims, StorageClasses } from '../../cluster/objects/storage.ts';
import {
  DaemonSets,
  Deployments,
  Jobs,
  ReplicaSets,
  StatefulSets,
  type Workload,
} from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Symptom, symptom } from '../blocker.ts';
import { podsThat } from '../indexes.ts';
import { ownerOf } from '../owners.ts';
import { classNameOf } from '../scheduling/volumes.ts';
import { rejectionOf } from './never-created.ts';
import {
  explainUncreated,
  holdoutOf,
  isMidRollout,
  isUnseen,
  lacksPods,
  onlyPendingOf,
  podsOf,
} from './workloads.ts';

const pendingPods = podsThat(
  ({ status, metadata }) => status.phase === 'Pending' && !metadata.deletionTimestamp,
);

/** A pod that has run is not looked for: whether its crashes matter is for its team's own alerts. */
export function findPendingPods(snapshot: Snapshot): Symptom[] {
  return pendingPods(snapshot).map((pod) => {
    const scheduled = conditionOf(pod, 'PodScheduled')?.lastTransitionTime;
    if (!pod.spec.nodeName) return symptom('pod-pending', pod, scheduled);
    // After its node reboots, an old pod is Pending again while its init containers rerun.
    const unready = conditionOf(pod, 'Ready')?.lastTransitionTime;
    return symptom('pod-not-starting', pod, unready ?? scheduled);
  });
}

/** A claim that waits for its pod is the pod's matter, whether or not there is one yet. */
export function findUnboundClaims(snapshot: Snapshot): Symptom[] {
  return snapshot
    .list(Claims)
    .filter(({ status, metadata }) => status.phase === 'Pending' && !metadata.deletionTimestamp)
    .filter((claim) => {
      const storageClass = snapshot.get(StorageClasses, classNameOf(claim));
      return storageClass?.volumeBindingMode !== 'WaitForFirstConsumer';
    })
    .map((claim) => symptom('claim-unbound', claim, undefined));
}

export function findStuckWorkloads(snapshot: Snapshot): Symptom[] {
  const symptoms: Symptom[] = [];
  for (const kind of [Deployments, StatefulSets, DaemonSets, Jobs]) {
    for (const workload of snapshot.list(kind)) {
      if (workload.metadata.deletionTimestamp) continue;
      const found = refusedPods(workload, snapshot) ?? stalledRollout(workload, snapshot);
      if (found) symptoms.push(found);
    }
  }
  return symptoms;
}

/** A Deployment repeats its ReplicaSet's failure. A live cluster's ReplicaSets are too many to search. */
export function findRefusedReplicaSets(snapshot: Snapshot): Symptom[] {
  if (snapshot.origin === 'live') return [];
  return snapshot
    .list(ReplicaSets)
    .filter((set) => isTrue(set, 'ReplicaFailure') && !set.metadata.deletionTimestamp)
    .flatMap((set) => (ownerOf(set, snapshot) ? [] : (refusedPods(set, snapshot) ?? [])));
}

/** A controller that still gets a pod through now and then is slow, not stuck. */
function sinceProgress(
  workload: Workload,
  since: string | undefined,
  snapshot: Snapshot,
): string | undefined {
  const newest = podsOf(workload, snapshot)[0]?.metadata.creationTimestamp;
  return newest && newest > (since ?? '') ? newest : since;
}

function refusedPods(workload: Workload, snapshot: Snapshot): Symptom | undefined {
  const isShort =
    workload.kind === 'Deployment'
      ? isTrue(workload, 'ReplicaFailure') || (isUnseen(workload) && lacksPods(workload))
      : lacksPods(workload);
  if (!isShort || !explainUncreated(workload, snapshot)) return undefined;
  const since = sinceProgress(workload, rejectionOf(workload, snapshot)?.since, snapshot);
  return symptom(workload.kind === 'Job' ? 'job-not-started' : 'pods-not-created', workload, since);
}

function stalledRollout(workload: Workload, snapshot: Snapshot): Symptom | undefined {
  if (!isMidRollout(workload)) return undefined;
  if (workload.kind === 'Deployment') {
    const since = conditionOf(workload, 'Progressing')?.lastTransitionTime;
    const pending = onlyPendingOf(workload, snapshot);
    if (!pending[0]) return symptom('rollout-past-deadline', workload, since);
    const facts = { pods: pending.length, placed: Boolean(pending[0].spec.nodeName) };
    return symptom('pending-past-deadline', workload, since, { facts });
  }
  const holdout = holdoutOf(workload, snapshot);
  if (!holdout) return undefined;
  // A crashing pod may be Ready for a moment at each try, so its age counts rather than its condition.
  const { deletionTimestamp, labels } = holdout.metadata;
  const isNew = labels['controller-revision-hash'] === workload.status.updateRevision;
  const unreadySince = isNew ? undefined : conditionOf(holdout, 'Ready')?.lastTransitionTime;
  const since = sinceProgress(workload, deletionTimestamp ?? unreadySince, snapshot);
  return symptom('rollout-stalled', workload, since);
}
