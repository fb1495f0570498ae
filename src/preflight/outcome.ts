/** A drain evicts all pods at once, so which replacement gets scarce room is a race. */
import type { Node } from '../cluster/objects/node.ts';
import type { Pod } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { isHealthy } from '../diagnosis/drains/budget.ts';
import { effectiveRequests } from '../diagnosis/scheduling/requests.ts';
import { priorityOf } from './placement.ts';
import { Rehearsal } from './rehearsal.ts';

export interface Outcome {
  /** The order that goes worst. */
  worst: Rehearsal;
  /** The drain deadlocks in some orders only. */
  isRace: boolean;
}

/** A core counts like four gibibytes, as on most machines. */
const BYTES_PER_MILLICORE = (4 * 2 ** 30) / 1000;

function sizeOf(pod: Pod): number {
  const { cpu = 0, memory = 0 } = effectiveRequests(pod.spec);
  return cpu + memory / BYTES_PER_MILLICORE;
}

function ordered(pods: readonly Pod[], ...ranks: ((pod: Pod) => number)[]): Pod[] {
  return pods
    .map((pod) => ({ pod, scores: ranks.map((rank) => rank(pod)) }))
    .sort((a, b) => a.scores.map((score, at) => score - (b.scores[at] ?? 0)).find(Boolean) ?? 0)
    .map(({ pod }) => pod);
}

/** Plays the order that is hardest on the budgets and, if that deadlocks, the kindest. */
export function outcomeOf(
  pods: readonly Pod[],
  node: Node,
  snapshot: Snapshot,
  surge?: boolean,
): Outcome {
  const play = (order: readonly Pod[]): Rehearsal =>
    new Rehearsal(node, snapshot, surge).play(order);
  const urgent = (pod: Pod): number => -priorityOf(pod);
  const healthy = (pod: Pod): number => Number(isHealthy(pod));
  // Small pods spread out and leave no gap for a large one, so they go first.
  const first = play(ordered(pods, urgent, (pod) => -healthy(pod), sizeOf));
  if (first.homeless.size === 0 && first.stuck.size === 0) return { worst: first, isRace: false };

  const awaited = new Set(
    [...first.accounts.values()].flatMap(({ pods: own, allowed }) =>
      own.length > allowed ? own : [],
    ),
  );
  if (awaited.size === 0) return { worst: first, isRace: false };
  const isAwaited = (pod: Pod): number => Number(awaited.has(pod));
  const all = [
    first,
    play(
      ordered(
        pods,
        urgent,
        isAwaited,
        (pod) => -healthy(pod),
        (pod) => -sizeOf(pod),
      ),
    ),
    play(
      ordered(
        pods,
        urgent,
        (pod) => -isAwaited(pod),
        healthy,
        (pod) => -sizeOf(pod),
      ),
    ),
  ];
  const deadlocked = all.filter(({ stuck }) => stuck.size > 0);
  return {
    worst: deadlocked[0] ?? first,
    isRace: deadlocked.length > 0 && deadlocked.length < all.length,
  };
}
