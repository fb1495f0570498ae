import { NodePools } from '../../cluster/objects/karpenter.ts';
import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';

function controllerPods(snapshot: Snapshot): Pod[] {
  return snapshot
    .list(Pods)
    .filter(
      (pod) =>
        pod.metadata.labels['app.kubernetes.io/name'] === 'karpenter' &&
        controllerOf(pod)?.kind === 'ReplicaSet' &&
        !isFinished(pod),
    );
}

function stoppedController(snapshot: Snapshot): Blocker | undefined {
  const pods = snapshot.memo(controllerPods);
  const [first] = pods;
  if (!first || pods.some(isReady)) return undefined;
  return waitingOn(first, { reason: because('karpenter-down', {}, { root: 'karpenter' }) });
}

/** A managed Karpenter has no pods in the cluster, so only pods that are there and unready count. */
export function explainStoppedController(snapshot: Snapshot): Blocker | undefined {
  return snapshot.memo(stoppedController);
}

/** Karpenter without a pool does nothing, and leaves no event to say so. */
export function explainIdleController(snapshot: Snapshot): Blocker | undefined {
  const hasNoPool = snapshot.sees(NodePools) && snapshot.list(NodePools).length === 0;
  return hasNoPool && snapshot.memo(controllerPods).some(isReady)
    ? because('no-node-pool')
    : undefined;
}
