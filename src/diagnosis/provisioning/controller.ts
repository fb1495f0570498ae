import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';

function stoppedController(snapshot: Snapshot): Blocker | undefined {
  const pods = snapshot
    .list(Pods)
    .filter(
      (pod) =>
        pod.metadata.labels['app.kubernetes.io/name'] === 'karpenter' &&
        controllerOf(pod)?.kind === 'ReplicaSet' &&
        !isFinished(pod),
    );
  const [first] = pods;
  if (!first || pods.some(isReady)) return undefined;
  return waitingOn(first, { reason: because('karpenter-down', {}, { root: 'karpenter' }) });
}

/** A managed Karpenter has no pods in the cluster, so only pods that are there and unready count. */
export function explainStoppedController(snapshot: Snapshot): Blocker | undefined {
  return snapshot.memo(stoppedController);
}
