/** A pod that its kubelet rejects is Failed at once, so a ReplicaSet can fail for ever with none Pending. */
import { controllerOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Symptom, symptom } from '../blocker.ts';
import { groupBy, podsThat } from '../indexes.ts';
import { subjectOf } from '../owners.ts';

/** A ReplicaSet replaces a pod within seconds, so a pause this long ends a run of rejections. */
const PAUSE_MS = 3 * MINUTE;
const SHORTEST_RUN = 3;
/** Older kubelets begin with "Pod" alone. */
const REJECTION =
  /^Pod (?:was rejected: |(?=Node didn't|Predicate|Allocate failed|forbidden|The node had))/;

const rejectedPods = podsThat(
  (pod) =>
    pod.status.phase === 'Failed' &&
    REJECTION.test(pod.status.message ?? '') &&
    controllerOf(pod)?.kind === 'ReplicaSet',
);

const createdAt = (pod: Pod): number => Date.parse(pod.metadata.creationTimestamp ?? '') || 0;

/** The rejections that go on up to now, newest first. */
function currentRun(rejected: readonly Pod[], now: number): Pod[] {
  const run: Pod[] = [];
  let next = now;
  for (const pod of rejected.toSorted((a, b) => createdAt(b) - createdAt(a))) {
    if (next - createdAt(pod) > PAUSE_MS) break;
    run.push(pod);
    next = createdAt(pod);
  }
  return run;
}

function lastAdmitted(subject: string, { metadata }: Pod, snapshot: Snapshot): number {
  return snapshot
    .list(Pods, metadata.namespace)
    .filter((pod) => pod.status.phase === 'Running' && subjectOf(pod) === subject)
    .reduce((last, pod) => Math.max(last, createdAt(pod)), 0);
}

function rejectionsBySubject(snapshot: Snapshot): Map<string, Symptom> {
  const found = new Map<string, Symptom>();
  const all = rejectedPods(snapshot);
  // Spot nodes leave rejected pods behind for weeks.
  if (!all.some((pod) => snapshot.now - createdAt(pod) <= PAUSE_MS)) return found;

  for (const [subject, rejected] of groupBy(all, subjectOf)) {
    const current = currentRun(rejected, snapshot.now);
    const [newest] = current;
    if (!newest) continue;
    const admitted = lastAdmitted(subject, newest, snapshot);
    const run = current.filter((pod) => createdAt(pod) > admitted);
    if (run.length < SHORTEST_RUN) continue;
    const verdict = because('kubelet-rejects', {
      node: newest.spec.nodeName,
      reason: newest.status.reason,
      rejected: run.length,
      said: gist(newest.status.message?.replace(REJECTION, '')),
    });
    const since = run.at(-1)?.metadata.creationTimestamp;
    found.set(subject, symptom('pod-not-starting', newest, since, { explain: () => verdict }));
  }
  return found;
}

export function findRejectedPods(snapshot: Snapshot): Symptom[] {
  return [...snapshot.memo(rejectionsBySubject).values()];
}

/** The newest pod of a workload whose every new pod is rejected. */
export function rejectedPodOf(subject: string, snapshot: Snapshot): Symptom | undefined {
  return snapshot.memo(rejectionsBySubject).get(subject);
}
