import type { Event } from '../../cluster/objects/event.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf, isTrue, namesOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { budgetNotes } from '../budget-notes.ts';
import { budgetsOf } from '../drains/budget.ts';
import { eventsOf } from '../indexes.ts';
import { claimNamesOf } from './claim-users.ts';
import { awaitsKubelet, isDown, isPastDeadline, waitingOnDeadNode } from './dead-node.ts';
import { explainFinalizers } from './finalizers.ts';
import { JOB_TRACKING } from './known-finalizers.ts';
import { via } from './via.ts';
import { deadWebhookFor } from './webhooks.ts';

const UNMOUNT = /unmount|unmap|umount|NodeUn(publish|stage)Volume/i;
const NETWORK = /destroy network|teardown|\bCNI\b/i;
const PRESSURES = ['DiskPressure', 'MemoryPressure', 'PIDPressure'];

export function isStateful(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'StatefulSet';
}

function causeIn({ reason = '', message = '' }: Event): string | undefined {
  if (UNMOUNT.test(`${reason} ${message}`)) return 'unmount-failing';
  if (reason !== 'FailedKillPod') return undefined;
  return NETWORK.test(message) ? 'network-teardown-failing' : 'runtime-cannot-stop-pod';
}

function hasStopped(pod: Pod): boolean {
  const containers = pod.status.containerStatuses;
  return (
    isFinished(pod) || (containers.length > 0 && containers.every(({ state }) => state?.terminated))
  );
}

/** What a live kubelet has said about why it cannot finish with a pod. */
function kubeletFailure(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const node = pod.spec.nodeName;
  for (const event of eventsOf(pod, snapshot)) {
    const cause = event.type === 'Warning' && causeIn(event);
    if (cause) return because(cause, { node, message: gist(event.message) }, { root: node });
  }
  return undefined;
}

/** Events expire, and a kubelet writes none for a hung unmount. The pod's status still narrows it. */
function unconfirmed(pod: Pod, node: Node | undefined, snapshot: Snapshot): Blocker {
  const facts = {
    node: pod.spec.nodeName,
    nodeSeen: node !== undefined,
    hasFinalizer: pod.metadata.finalizers.length > 0,
    stopped: hasStopped(pod),
    pressures: PRESSURES.filter((type) => node && isTrue(node, type)),
    claims: claimNamesOf(pod),
    hookFailed: eventsOf(pod, snapshot).some(({ reason }) => reason === 'FailedPreStopHook'),
  };
  const since = node && conditionOf(node, 'Ready')?.lastTransitionTime;
  return because('stop-unconfirmed', facts, { root: pod.spec.nodeName, since });
}

/** A Job may keep its finalizer on a pod until the containers have stopped. */
function awaitsItsEnd(pod: Pod): boolean {
  const isRunning = pod.status.containerStatuses.length > 0 && !hasStopped(pod);
  return isRunning && pod.metadata.finalizers.every((name) => name === JOB_TRACKING);
}

function isNodeGone({ spec: { nodeName } }: Pod, snapshot: Snapshot): boolean {
  return nodeName !== undefined && !snapshot.get(Nodes, nodeName) && snapshot.sees(Nodes);
}

function whatHolds(pod: Pod, node: Node | undefined, snapshot: Snapshot): Blocker {
  const { nodeName } = pod.spec;
  const { finalizers } = pod.metadata;
  if (!awaitsKubelet(pod)) {
    return explainFinalizers(pod, snapshot) ?? unconfirmed(pod, node, snapshot);
  }
  if (node && isDown(node)) return waitingOnDeadNode(node);
  // A dump may hold only some of the nodes, but a finalizer is there to be seen.
  if (isNodeGone(pod, snapshot) && finalizers.length === 0) {
    return because('node-gone', { node: nodeName }, { root: nodeName });
  }
  return (
    kubeletFailure(pod, snapshot) ??
    deadWebhookFor(pod, 'DELETE', snapshot) ??
    (awaitsItsEnd(pod) ? undefined : explainFinalizers(pod, snapshot)) ??
    unconfirmed(pod, node, snapshot)
  );
}

/** A pod outlives its deadline only if a finalizer holds it or no kubelet's confirmation arrives. */
export function explainTerminatingPod(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const { deletionTimestamp: deadline, deletionGracePeriodSeconds: grace } = pod.metadata;
  if (!deadline) return undefined;
  const node = snapshot.get(Nodes, pod.spec.nodeName);
  if (!isPastDeadline(pod, snapshot)) {
    return node && isDown(node)
      ? waitingOnDeadNode(node)
      : because('pod-stopping', { deadline, grace });
  }

  const budgets = namesOf(budgetsOf(pod, snapshot));
  const isOrphan = pod.metadata.finalizers.length > 0 && isNodeGone(pod, snapshot);
  const goneNode = isOrphan ? pod.spec.nodeName : undefined;
  const facts = { deadline, budgets, goneNode, stateful: isStateful(pod), ...budgetNotes(node) };
  const reason = because('pod-past-deadline', facts, { since: deadline });
  return via(pod, reason, whatHolds(pod, node, snapshot));
}
