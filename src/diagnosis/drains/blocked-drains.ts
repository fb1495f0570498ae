import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isReady } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { isPastDeadline } from '../deletions/dead-node.ts';
import { latest } from '../moments.ts';
import { lastEviction, looksDrained } from './cordon.ts';
import { explainDrain } from './drain.ts';
import { type Drain, drainOf, isDrainingItsNode } from './drainers.ts';
import { type Remaining, remainingOn } from './remaining.ts';

/** The drain that is under way on a node, and when it last moved. */
export function activeDrainOf(
  node: Node,
  snapshot: Snapshot,
): { movedAt: string | undefined } | undefined {
  const drain = drainOf(node, snapshot);
  if (!drain) return undefined;
  // A node that was cordoned and then switched off is in maintenance.
  if (!drain.drainer && !isReady(node)) return undefined;
  const remaining = remainingOn(node, snapshot, drain.drainer);
  if (!drain.drainer && !looksDrained(node, drain.since, remaining, snapshot)) return undefined;
  return { movedAt: lastMove(remaining, drain, snapshot) };
}

/** A budget that lets one pod go at a time is spent anew with each of them. */
function lastMove(remaining: Remaining, drain: Drain, snapshot: Snapshot): string | undefined {
  const { held, terminating } = remaining;
  const spentAt = held.flatMap(({ hold }) =>
    hold.why === 'spent'
      ? conditionOf(hold.budgets[0], 'DisruptionAllowed')?.lastTransitionTime
      : [],
  );
  // A deadline that is still ahead says nothing of what holds the other pods.
  const deadlines = terminating
    .filter((pod) => isPastDeadline(pod, snapshot))
    .map(({ metadata }) => metadata.deletionTimestamp);
  const began = drain.since ?? lastEviction(remaining, snapshot);
  return latest([began, ...spentAt, ...deadlines]);
}

export function findBlockedDrains(snapshot: Snapshot): Symptom[] {
  const symptoms: Symptom[] = [];
  for (const node of snapshot.list(Nodes)) {
    const drain = activeDrainOf(node, snapshot);
    if (drain)
      symptoms.push(symptom('drain-stalled', node, drain.movedAt, { explain: explainActiveDrain }));
  }
  return symptoms;
}

function explainActiveDrain(node: Node, snapshot: Snapshot): Blocker | undefined {
  const blocker = explainDrain(node, snapshot);
  // With only a cordon to go by, pods that could be evicted are no fault.
  const isChoice = blocker?.cause === 'drain-not-evicting' && !blocker.facts.drainer;
  return isChoice ? undefined : blocker;
}

/** Whoever waits on a node that is not Ready waits for its kubelet, and not for its drain. */
export function explainDrainingNode(node: Node, snapshot: Snapshot): Blocker | undefined {
  const isDraining = isReady(node) && activeDrainOf(node, snapshot);
  return isDraining ? explainActiveDrain(node, snapshot) : undefined;
}

/** The pod cannot start until its own drain ends, which is no incident of its own. */
export function explainUpgradePod(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  if (pod.metadata.deletionTimestamp || !isDrainingItsNode(pod)) return undefined;
  const node = snapshot.get(Nodes, pod.spec.nodeName);
  // With pods left that nothing protects, it is the drain container itself that fails.
  const blocker = node && explainDrainingNode(node, snapshot);
  if (!blocker || blocker.cause === 'drain-not-evicting') return undefined;
  const since = activeDrainOf(node, snapshot)?.movedAt;
  const reason = because('upgrade-pod-drains', {}, { since });
  return waitingOn(node, { reason, explain: explainActiveDrain });
}
