import { AutoscalerStatus } from '../../cluster/objects/cluster-autoscaler.ts';
import { NODE_POOL_LABEL, NodeClaims, NodePools } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf, isReady, namesOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import { Deployments } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { podsThat } from '../indexes.ts';
import { workloadNameOf } from '../owners.ts';

/** Charts prefix a controller's name with the release or the cloud, so only its end is compared. */
function podsNamed(controller: string): (snapshot: Snapshot) => readonly Pod[] {
  return podsThat((pod) => {
    const { labels } = pod.metadata;
    const label = labels['app.kubernetes.io/name'] ?? labels.app ?? labels['k8s-app'];
    const isNamed =
      label?.endsWith(controller) ||
      (pod.metadata.name.includes(controller) && workloadNameOf(pod).name.endsWith(controller));
    return isNamed && controllerOf(pod)?.kind === 'ReplicaSet' && !isFinished(pod);
  });
}

const karpenterPods = podsNamed('karpenter');
const autoscalerPods = podsNamed('cluster-autoscaler');
const schedulerPods = podsThat(
  ({ metadata: { namespace, labels } }) =>
    namespace === 'kube-system' && labels.component === 'kube-scheduler',
);

function explainStopped(pods: readonly Pod[], cause: string): Blocker | undefined {
  const [first] = pods;
  if (!first || pods.some(isReady)) return undefined;
  return waitingOn(first, { reason: because(cause, {}, { root: cause }) });
}

/** Only where the control plane runs as pods. */
export function explainStoppedScheduler(snapshot: Snapshot): Blocker | undefined {
  return explainStopped(schedulerPods(snapshot), 'scheduler-down');
}

/** A managed one has no pod in the cluster, but still writes its status there. */
export function hasClusterAutoscaler(snapshot: Snapshot): boolean {
  return autoscalerPods(snapshot).some(isReady) || snapshot.list(AutoscalerStatus).length > 0;
}

/** One that is Pending itself lacks room as the others do, and is told with them. */
export function explainStoppedAutoscaler(snapshot: Snapshot): Blocker | undefined {
  const placed = autoscalerPods(snapshot).filter(({ spec }) => spec.nodeName);
  return explainStopped(placed, 'autoscaler-down');
}

/** A managed Karpenter has no pods in the cluster, so only pods that are there and unready count. */
export function explainStoppedController(snapshot: Snapshot): Blocker | undefined {
  return explainStopped(karpenterPods(snapshot), 'karpenter-down');
}

/** With no replica ready, Karpenter cannot make a node for itself. */
export function isStoppedController(pod: Pod, snapshot: Snapshot): boolean {
  const pods = karpenterPods(snapshot);
  return pods.includes(pod) && !pods.some(isReady);
}

function scaledToZero(snapshot: Snapshot): string[] {
  return namesOf(snapshot.list(Deployments).filter(({ spec }) => spec.replicas === 0));
}

/** Proves little alone, since a move to a managed Karpenter leaves the same behind. */
export function isScaledToZero(controller: string, snapshot: Snapshot): boolean {
  return snapshot.memo(scaledToZero).some((name) => name.endsWith(controller));
}

/** A dump of Karpenter's kinds shows that there is no pool only by holding a class and nothing else. */
function hasNoPool(snapshot: Snapshot): boolean {
  if (snapshot.list(NodePools).length > 0) return false;
  if (snapshot.sees(NodePools)) return true;
  return (
    snapshot.origin === 'dump' &&
    snapshot.resources().some(({ kind }) => kind.endsWith('NodeClass')) &&
    snapshot.list(NodeClaims).length === 0 &&
    !snapshot.list(Nodes).some(({ metadata }) => NODE_POOL_LABEL in metadata.labels)
  );
}

/** Karpenter without a pool does nothing, and leaves no event to say so. */
export function explainIdleController(snapshot: Snapshot): Blocker | undefined {
  return snapshot.memo(hasNoPool) && karpenterPods(snapshot).some(isReady)
    ? because('no-node-pool', { certain: snapshot.sees(NodePools) })
    : undefined;
}
