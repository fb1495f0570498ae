/** What can be told about a drain without moving a pod: what refuses to go, and what is lost. */
import type { Node } from '../cluster/objects/node.ts';
import { controllerOf, isReady, namesOf } from '../cluster/objects/object.ts';
import type { Pod } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { because, waitingOn } from '../diagnosis/blocker.ts';
import { isPastDeadline, waitingOnDeadNode } from '../diagnosis/deletions/dead-node.ts';
import { explainHold } from '../diagnosis/drains/holds.ts';
import type { Drainer } from '../diagnosis/drains/drainers.ts';
import { DO_NOT_DISRUPT, type Held, holdOn } from '../diagnosis/drains/remaining.ts';
import { workloadNameOf } from '../diagnosis/owners.ts';
import type { Severity } from '../playbooks/schema.ts';
import { type Concern, nameOf } from './concern.ts';
import { keeperOf, timeLimitOn } from './keeper.ts';

export function appOf(pod: Pod): string {
  return `${pod.metadata.namespace}/${workloadNameOf(pod).name}`;
}

export function downConcern(node: Node, pods: Pod[]): Concern {
  return {
    severity: 'critical',
    title: `${node.metadata.name} is down`,
    object: node,
    explain: () =>
      waitingOnDeadNode(node, { reason: because('drain-needs-kubelet', { pods: pods.length }) }),
    nodes: [node],
    pods,
  };
}

/** A pod that the eviction API refuses as things stand. */
export function refusalConcern({ pod, hold }: Held, node: Node): Concern {
  const [budget = pod, ...others] = hold.budgets ?? [];
  return {
    severity: 'critical',
    title:
      others.length > 0
        ? `Several budgets select ${appOf(pod)}`
        : `Budget ${nameOf(budget)} allows no eviction`,
    object: pod,
    explain: () => explainHold(pod, hold, { since: undefined }),
    mayPass: others.length === 0,
    nodes: [node],
    pods: [pod],
  };
}

export function lateConcern(pod: Pod, node: Node, snapshot: Snapshot): Concern | undefined {
  if (!isPastDeadline(pod, snapshot)) return undefined;
  const reason = because(
    'drain-will-wait-for-terminating',
    {},
    { since: pod.metadata.deletionTimestamp },
  );
  return {
    severity: 'critical',
    title: `Pod ${nameOf(pod)} is stuck Terminating`,
    object: pod,
    explain: () => waitingOn(pod, { reason }),
    mayPass: true,
    nodes: [node],
    pods: [pod],
  };
}

/** A pod that the node's own drainer would wait for. `kubectl drain` does not, so there it is a warning. */
export function protectionConcern(
  pod: Pod,
  node: Node,
  drainer: Drainer | undefined,
  snapshot: Snapshot,
): Concern | undefined {
  const keeper = keeperOf(node);
  const hold = keeper && holdOn(pod, snapshot, keeper);
  if (!hold || hold.budgets) return undefined;

  const limit = timeLimitOn(node, snapshot);
  const endsAnyway =
    limit !== undefined ||
    controllerOf(pod)?.kind === 'Job' ||
    (keeper === 'Karpenter' && pod.metadata.annotations[DO_NOT_DISRUPT] !== 'true');
  const severity: Severity = drainer && !endsAnyway ? 'critical' : 'warning';
  const facts = { keeper, mark: hold.why, limit };
  return {
    severity,
    title: `${appOf(pod)} asks not to be disrupted`,
    object: pod,
    explain: () =>
      drainer && !limit
        ? explainHold(pod, hold, { since: undefined })
        : because(drainer ? 'protection-runs-out' : 'protection-ignored', facts),
    nodes: [node],
    pods: [pod],
  };
}

export function hasEmptyDir(pod: Pod): boolean {
  return pod.spec.volumes.some(({ emptyDir }) => emptyDir);
}

export function lossConcerns(pod: Pod, node: Node): Concern[] {
  const concerns: Concern[] = [];
  if (!controllerOf(pod)) {
    // OpenShift's operators make guard and catalog pods directly, and make them again.
    const isTended = pod.metadata.namespace?.startsWith('openshift-');
    concerns.push({
      severity: isTended || !isReady(pod) ? 'info' : 'warning',
      title: isTended
        ? "OpenShift's own pods without a controller are deleted"
        : `Pod ${nameOf(pod)} would be lost`,
      object: pod,
      explain: (_, pods) =>
        because(isTended ? 'operator-pods-deleted' : 'pod-not-recreated', { pods: namesOf(pods) }),
      nodes: [node],
      pods: [pod],
    });
  }
  if (hasEmptyDir(pod)) {
    concerns.push({
      severity: 'info',
      title: 'Data in emptyDir volumes is deleted',
      object: pod,
      explain: (_, pods) =>
        because('empty-dir-deleted', {
          count: pods.length,
          apps: [...new Set(pods.map(appOf))].sort(),
        }),
      nodes: [node],
      pods: [pod],
    });
  }
  return concerns;
}
