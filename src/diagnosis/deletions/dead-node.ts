import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf, type KubeObject, refOf } from '../../cluster/objects/object.ts';
import { machineConfigOf } from '../../cluster/objects/openshift.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { podsOn } from '../indexes.ts';
import { homeOf } from '../machines/workload.ts';

export const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';
const SHUT_DOWN = 'node.cloudprovider.kubernetes.io/shutdown';
export const KURED_REBOOT = 'weave.works/kured-reboot-in-progress';

/** Bare-metal servers can spend most of this in firmware. */
export const LONGEST_REBOOT = 30 * MINUTE;

function isDueToReboot(node: Node): boolean {
  const isUpdating = machineConfigOf(node).updating || KURED_REBOOT in node.metadata.annotations;
  return isUpdating && node.spec.unschedulable === true;
}

/** The kubelet has fallen silent. The machine may be off, or running behind a partition. */
export function isUnreachable(node: Node): boolean {
  return conditionOf(node, 'Ready')?.status === 'Unknown';
}

/** Unreachable, or reported NotReady by its own kubelet. */
export function isDown(node: Node): boolean {
  return isUnreachable(node) || conditionOf(node, 'Ready')?.status === 'False';
}

/** For how many milliseconds a node that is down has been so. NaN when nothing says. */
export function downFor(node: Node, snapshot: Snapshot): number {
  return snapshot.now - Date.parse(conditionOf(node, 'Ready')?.lastTransitionTime ?? '');
}

export function isOutOfService(node: Node): boolean {
  return node.spec.taints.some(({ key }) => key === OUT_OF_SERVICE);
}

/** `deletionTimestamp` is the time of the request plus the grace period, so it can lie ahead. */
export function isPastDeadline({ metadata }: KubeObject, snapshot: Snapshot): boolean {
  const deadline = metadata.deletionTimestamp;
  return deadline !== undefined && Date.parse(deadline) <= snapshot.now;
}

/** A kubelet confirms that a pod has stopped by deleting it again, with no grace period. */
export function awaitsKubelet({ metadata, spec }: Pod): boolean {
  const isConfirmed = metadata.deletionGracePeriodSeconds === 0 && metadata.finalizers.length > 0;
  return metadata.deletionTimestamp !== undefined && spec.nodeName !== undefined && !isConfirmed;
}

/** The pods that are past their deadline for want of this node's kubelet. */
export function strandedOn(nodeName: string, snapshot: Snapshot): Pod[] {
  return podsOn(nodeName, snapshot).filter(
    (pod) => isPastDeadline(pod, snapshot) && awaitsKubelet(pod),
  );
}

/** When a host fails or is patched, the silent nodes of one Cluster API cluster are one incident. */
function rootOf(node: Node, snapshot: Snapshot): string {
  const cluster = snapshot.cluster ?? homeOf(node);
  return cluster && isUnreachable(node) ? `nodes of ${cluster}` : refOf(node);
}

/** Everything that waits on a dead node ends here, and so is one incident. */
export function explainDeadNode(node: Node, snapshot: Snapshot): Blocker | undefined {
  if (!isDown(node)) return undefined;
  const ready = conditionOf(node, 'Ready');
  if (downFor(node, snapshot) < LONGEST_REBOOT && isDueToReboot(node))
    return because('node-rebooting');

  const stranded = strandedOn(node.metadata.name, snapshot);
  return because(
    isUnreachable(node) ? 'node-unreachable' : 'node-not-ready',
    {
      downSince: ready?.lastTransitionTime,
      message: gist(ready?.message ?? ready?.reason),
      pods: stranded.length,
      volumes: node.status.volumesAttached.length,
      outOfService: isOutOfService(node),
      shutDown: node.spec.taints.some(({ key }) => key === SHUT_DOWN),
    },
    { root: rootOf(node, snapshot), since: ready?.lastTransitionTime, alsoStuck: stranded },
  );
}

/** Leads to a node as a dead one, even if it is also being drained or deleted. */
export function waitingOnDeadNode(
  node: Node,
  how: { reason?: Blocker; snapshot?: Snapshot } = {},
): Blocker {
  return waitingOn(node, { ...how, explain: explainDeadNode });
}
