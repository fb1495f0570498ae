import type { Budget } from '../../cluster/objects/budget.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { budgetsOf, tallyOf } from './budget.ts';

export type Eviction =
  | { allowed: true; spends?: Budget }
  | { allowed: false; why: 'overlap' | 'unprocessed' | 'spent'; budgets: [Budget, ...Budget[]] };

/**
 * What the eviction API would answer, by its own order of checks. Like the API it reads each
 * budget's status, so pass an edited snapshot through `withBudgetsRecounted` first.
 */
export function evictionOf(pod: Pod, snapshot: Snapshot): Eviction {
  if (pod.status.phase === 'Pending' || isFinished(pod) || pod.metadata.deletionTimestamp) {
    return { allowed: true };
  }

  const [budget, ...others] = budgetsOf(pod, snapshot);
  if (!budget) return { allowed: true };
  if (others.length > 0) return { allowed: false, why: 'overlap', budgets: [budget, ...others] };

  const { healthy, desired, allowed } = tallyOf(budget, snapshot);
  const letsUnreadyGo =
    budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' || (healthy >= desired && desired > 0);
  if (!isReady(pod) && letsUnreadyGo) return { allowed: true };

  if (isUnprocessed(budget)) return { allowed: false, why: 'unprocessed', budgets: [budget] };
  if (allowed <= 0) return { allowed: false, why: 'spent', budgets: [budget] };
  return { allowed: true, spends: budget };
}

function isUnprocessed(budget: Budget): boolean {
  const { observedGeneration = 0, disruptionsAllowed } = budget.status;
  return disruptionsAllowed !== undefined && observedGeneration < (budget.metadata.generation ?? 0);
}
