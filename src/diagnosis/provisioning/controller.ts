import { NodePools } from '../../cluster/objects/karpenter.ts';
import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import { Deployments } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';

/** Charts prefix a controller's name with the release or the cloud, so only its end is compared. */
function podsNamed(controller: string, snapshot: Snapshot): Pod[] {
  return snapshot.list(Pods).filter((pod) => {
    const { labels } = pod.metadata;
    const name = labels['app.kubernetes.io/name'] ?? labels.app ?? labels['k8s-app'];
    return (
      name?.endsWith(controller) && controllerOf(pod)?.kind === 'ReplicaSet' && !isFinished(pod)
    );
  });
}

const karpenterPods = (snapshot: Snapshot): Pod[] => podsNamed('karpenter', snapshot);
const autoscalerPods = (snapshot: Snapshot): Pod[] => podsNamed('cluster-autoscaler', snapshot);

function explainStopped(pods: Pod[], cause: string): Blocker | undefined {
  const [first] = pods;
  if (!first || pods.some(isReady)) return undefined;
  return waitingOn(first, { reason: because(cause, {}, { root: cause }) });
}

/** One that is Pending itself lacks room as the others do, and is told with them. */
export function explainStoppedAutoscaler(snapshot: Snapshot): Blocker | undefined {
  const placed = snapshot.memo(autoscalerPods).filter(({ spec }) => spec.nodeName);
  return explainStopped(placed, 'autoscaler-down');
}

/** A managed Karpenter has no pods in the cluster, so only pods that are there and unready count. */
export function explainStoppedController(snapshot: Snapshot): Blocker | undefined {
  return explainStopped(snapshot.memo(karpenterPods), 'karpenter-down');
}

/** Proves little alone, since a move to a managed Karpenter leaves the same behind. */
export function isScaledToZero(snapshot: Snapshot): boolean {
  return snapshot
    .list(Deployments)
    .some(({ metadata, spec }) => metadata.name.endsWith('karpenter') && spec.replicas === 0);
}

/** Karpenter without a pool does nothing, and leaves no event to say so. */
export function explainIdleController(snapshot: Snapshot): Blocker | undefined {
  const hasNoPool = snapshot.sees(NodePools) && snapshot.list(NodePools).length === 0;
  return hasNoPool && snapshot.memo(karpenterPods).some(isReady)
    ? because('no-node-pool')
    : undefined;
}
