import { AutoscalerStatus } from '../../cluster/objects/cluster-autoscaler.ts';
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

/** Only where the control plane runs as pods. */
function podsOfComponent(component: string): (snapshot: Snapshot) => readonly Pod[] {
  return podsThat(
    ({ metadata: { namespace, labels } }) =>
      namespace === 'kube-system' && labels.component === component,
  );
}

const karpenterPods = podsNamed('karpenter');
const autoscalerPods = podsNamed('cluster-autoscaler');
const schedulerPods = podsOfComponent('kube-scheduler');
const managerPods = podsOfComponent('kube-controller-manager');

function explainStopped(pods: readonly Pod[], cause: string): Blocker | undefined {
  const [first] = pods;
  if (!first || pods.some(isReady)) return undefined;
  return waitingOn(first, { reason: because(cause, {}, { root: cause }) });
}

export function explainStoppedScheduler(snapshot: Snapshot): Blocker | undefined {
  return explainStopped(schedulerPods(snapshot), 'scheduler-down');
}

export function explainStoppedManager(snapshot: Snapshot): Blocker | undefined {
  return explainStopped(managerPods(snapshot), 'controller-manager-down');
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

export function isKarpenterRunning(snapshot: Snapshot): boolean {
  return karpenterPods(snapshot).some(isReady);
}

/** With no replica ready, Karpenter cannot make a node for itself. */
export function isStoppedController(pod: Pod, snapshot: Snapshot): boolean {
  return karpenterPods(snapshot).includes(pod) && !isKarpenterRunning(snapshot);
}

function scaledToZero(snapshot: Snapshot): string[] {
  return namesOf(snapshot.list(Deployments).filter(({ spec }) => spec.replicas === 0));
}

/** Proves little alone, since a move to a managed Karpenter leaves the same behind. */
export function isScaledToZero(controller: string, snapshot: Snapshot): boolean {
  return snapshot.memo(scaledToZero).some((name) => name.endsWith(controller));
}
