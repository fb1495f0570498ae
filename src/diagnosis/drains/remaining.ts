/** What a drain still has to remove from a node, and what keeps each pod there. */
import type { Node } from '../../cluster/objects/node.ts';
import { controllerOf, refOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { parseDuration } from '../../text/duration.ts';
import { podsOn } from '../indexes.ts';
import { tolerates } from '../scheduling/taints.ts';
import { type Drainer, KARPENTER_TAINTS, UPGRADE_NODE_LABEL } from './drainers.ts';
import { type Eviction, evictionOf } from './eviction.ts';

export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const CLUSTER_API_RULE = 'cluster.x-k8s.io/drain';

export type Hold =
  | Extract<Eviction, { allowed: false }>
  | { why: 'do-not-disrupt' | 'wait-completed'; budgets?: undefined };

export interface Held {
  pod: Pod;
  hold: Hold;
}

export interface Remaining {
  /** In a stable order, so that one drain keeps one root cause. */
  held: Held[];
  terminating: Pod[];
  evictable: Pod[];
}

/** The pods that a drain must remove. Without a drainer, those that `kubectl drain` would. */
export function podsToEvict(node: Node, snapshot: Snapshot, drainer?: Drainer): Pod[] {
  return podsOn(node.metadata.name, snapshot).filter(
    (pod) => !isFinished(pod) && !staysBehind(pod, node, drainer),
  );
}

function staysBehind(pod: Pod, node: Node, drainer: Drainer | undefined): boolean {
  const { labels, annotations } = pod.metadata;
  const owner = controllerOf(pod)?.kind;
  if (owner === 'DaemonSet' || owner === 'Node' || 'kubernetes.io/config.mirror' in annotations) {
    return true;
  }
  if (drainer === 'Cluster API') return labels[CLUSTER_API_RULE] === 'skip';
  if (drainer !== 'Karpenter') return UPGRADE_NODE_LABEL in labels;
  // Karpenter leaves a pod that would only be scheduled back onto the node.
  const taint = node.spec.taints.find(({ key }) => KARPENTER_TAINTS.includes(key));
  return taint !== undefined && tolerates(pod.spec.tolerations, taint);
}

/** The annotation is "true", or for how long after its start the pod is protected. */
function refusesDisruption(pod: Pod, now: number): boolean {
  const value = pod.metadata.annotations[DO_NOT_DISRUPT];
  if (value === undefined || value === 'true') return value === 'true';
  const protectedFor = parseDuration(value);
  const started = pod.status.startTime;
  return protectedFor !== undefined && (!started || now < Date.parse(started) + protectedFor);
}

export function holdOn(pod: Pod, snapshot: Snapshot, drainer?: Drainer): Hold | undefined {
  if (drainer === 'Karpenter' && refusesDisruption(pod, snapshot.now)) {
    return { why: 'do-not-disrupt' };
  }
  if (drainer === 'Cluster API' && pod.metadata.labels[CLUSTER_API_RULE] === 'wait-completed') {
    return { why: 'wait-completed' };
  }
  const eviction = evictionOf(pod, snapshot);
  return eviction.allowed ? undefined : eviction;
}

export function remainingOn(node: Node, snapshot: Snapshot, drainer?: Drainer): Remaining {
  const remaining: Remaining = { held: [], terminating: [], evictable: [] };
  // Every drainer but Karpenter also deletes finished pods, and waits until they have gone.
  const isAwaited = (pod: Pod): boolean =>
    !isFinished(pod) || (pod.metadata.deletionTimestamp !== undefined && drainer !== 'Karpenter');
  const pods = podsOn(node.metadata.name, snapshot)
    .filter((pod) => isAwaited(pod) && !staysBehind(pod, node, drainer))
    .sort((a, b) => (refOf(a) < refOf(b) ? -1 : 1));
  for (const pod of pods) {
    if (pod.metadata.deletionTimestamp) {
      remaining.terminating.push(pod);
      continue;
    }
    const hold = holdOn(pod, snapshot, drainer);
    if (hold) remaining.held.push({ pod, hold });
    else remaining.evictable.push(pod);
  }
  return remaining;
}
