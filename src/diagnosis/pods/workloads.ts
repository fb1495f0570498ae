import { conditionOf, isReady, refOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { groupBy } from '../indexes.ts';
import { subjectOf } from '../owners.ts';
import { explainStoppedManager } from '../provisioning/controller.ts';
import { perSnapshot } from '../scheduling/constraint.ts';
import { explainFullQuota, explainRejection, rejectionOf } from './never-created.ts';
import { rejectedPodOf } from './rejected.ts';

const bySubject = perSnapshot<Map<string, Pod[]>>();
const createdAt = (pod: Pod): string => pod.metadata.creationTimestamp ?? '';

/** The unfinished pods of a Deployment, StatefulSet or DaemonSet, newest first. */
export function podsOf(workload: Workload, snapshot: Snapshot): Pod[] {
  const { namespace = '' } = workload.metadata;
  const index = bySubject(snapshot, namespace, () =>
    groupBy(snapshot.list(Pods, namespace), subjectOf),
  );
  return (index.get(refOf(workload)) ?? [])
    .filter((pod) => !isFinished(pod))
    .sort(
      (a, b) =>
        createdAt(b).localeCompare(createdAt(a)) || a.metadata.name.localeCompare(b.metadata.name),
    );
}

function desiredOf({ kind, spec, status }: Workload): number {
  return kind === 'DaemonSet' ? (status.desiredNumberScheduled ?? 0) : (spec.replicas ?? 1);
}

function updatedOf({ status }: Workload): number {
  return status.updatedReplicas ?? status.updatedNumberScheduled ?? 0;
}

const JOB_ENDINGS = new Set(['Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet']);

/** Whether a controller has fewer pods than it wants, of whatever health. */
export function lacksPods(workload: Workload): boolean {
  const { kind, spec, status } = workload;
  // Older DaemonSet controllers write no status while pods are refused, and seem to want none.
  if (kind === 'DaemonSet' && status.desiredNumberScheduled === 0 && isUnseen(workload))
    return true;
  if (kind !== 'Job')
    return (status.replicas ?? status.currentNumberScheduled ?? 0) < desiredOf(workload);
  const hasEnded = status.conditions.some(
    (condition) => JOB_ENDINGS.has(condition.type) && condition.status === 'True',
  );
  return !hasEnded && !spec.suspend && !status.active;
}

/** A Deployment says so itself. The others have no deadline, so for them this means "not done". */
export function isMidRollout(workload: Workload): boolean {
  const { kind, spec, status } = workload;
  const desired = desiredOf(workload);
  if (spec.paused || desired === 0 || kind === 'Job') return false;
  if (kind === 'Deployment') {
    const isDone = [updatedOf(workload), status.replicas, status.readyReplicas].every(
      (count) => count === desired,
    );
    return !isDone && conditionOf(workload, 'Progressing')?.reason === 'ProgressDeadlineExceeded';
  }
  const { type, rollingUpdate } = spec.updateStrategy;
  const hasBegun = updatedOf(workload) > 0 || status.updateRevision !== status.currentRevision;
  return (
    type !== 'OnDelete' &&
    hasBegun &&
    updatedOf(workload) < desired - (rollingUpdate.partition ?? 0)
  );
}

/** The newest pod that is not Ready, or else an old one that has not gone. */
export function holdoutOf(workload: Workload, snapshot: Snapshot): Pod | undefined {
  const pods = podsOf(workload, snapshot);
  return (
    pods.find((pod) => !isReady(pod) && !pod.metadata.deletionTimestamp) ??
    pods.find((pod) => pod.metadata.deletionTimestamp)
  );
}

/** With no old pod to replace, a Deployment's Pending pods are the news, and not its rollout. */
export function onlyPendingOf(workload: Workload, snapshot: Snapshot): Pod[] {
  if (workload.kind !== 'Deployment' || updatedOf(workload) < (workload.status.replicas ?? 0))
    return [];
  const unready = podsOf(workload, snapshot).filter(
    (pod) => !isReady(pod) && !pod.metadata.deletionTimestamp,
  );
  return unready.every(({ status }) => status.phase === 'Pending') ? unready : [];
}

/** No controller has looked at it yet. */
export function isUnseen({ kind, status }: Workload): boolean {
  return kind !== 'Job' && status.observedGeneration === undefined;
}

/** Why a controller cannot create its pods. */
export function explainUncreated(workload: Workload, snapshot: Snapshot): Blocker | undefined {
  const stopped = isUnseen(workload) && explainStoppedManager(snapshot);
  if (stopped) return stopped;
  const hasCondition = workload.kind === 'Deployment' || workload.kind === 'ReplicaSet';
  if (!hasCondition && !lacksPods(workload)) return undefined;
  const rejection = rejectionOf(workload, snapshot);
  if (rejection) return explainRejection(workload, rejection, snapshot);
  // A live controller keeps trying, so there the lack of an event means that it is not refused.
  const mayBeUnsaid = snapshot.origin === 'dump' && !hasCondition && !holdoutOf(workload, snapshot);
  return mayBeUnsaid ? explainFullQuota(workload, snapshot) : undefined;
}

export function explainWorkload(workload: Workload, snapshot: Snapshot): Blocker | undefined {
  if (workload.metadata.deletionTimestamp) return undefined;
  const uncreated = explainUncreated(workload, snapshot);
  if (uncreated) return uncreated;

  const rejected = rejectedPodOf(refOf(workload), snapshot);
  const holdout = rejected?.object ?? holdoutOf(workload, snapshot);
  const explain = rejected?.explain;
  if (!isMidRollout(workload)) return holdout && waitingOn(holdout, { explain });
  const reason = because('rollout-waiting', {
    updated: updatedOf(workload),
    desired: desiredOf(workload),
    ready: podsOf(workload, snapshot).filter(isReady).length,
    pod: holdout?.metadata.name,
    onlyPending: onlyPendingOf(workload, snapshot).length > 0,
  });
  return holdout ? waitingOn(holdout, { reason, explain }) : reason;
}
