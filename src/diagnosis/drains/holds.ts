/** Why one pod stays on a draining node. */
import { controllerOf, isReady, namesOf, refOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { workloadNameOf } from '../owners.ts';
import type { Drain } from './drainers.ts';
import { DO_NOT_DISRUPT, type Held, type Hold } from './remaining.ts';
import { explainSpentBudget, explainUnprocessed } from './spent-budget.ts';

/** Such a wait is normal for a time, and must not hide one that never ends. */
export function endsByItself({ pod, hold }: Held): boolean {
  if (hold.budgets) return false;
  const isTimed = pod.metadata.annotations[DO_NOT_DISRUPT] !== 'true';
  return hold.why === 'wait-completed' || isTimed || controllerOf(pod)?.kind === 'Job';
}

export function holderOf({ pod, hold }: Held): string {
  const [budget] = hold.budgets ?? [];
  return budget
    ? `budget ${budget.metadata.namespace}/${budget.metadata.name}`
    : `${hold.why} on ${workloadNameOf(pod).name}`;
}

export function explainHold(pod: Pod, hold: Hold, { since }: Drain): Blocker {
  if (hold.why === 'do-not-disrupt') {
    const value = pod.metadata.annotations[DO_NOT_DISRUPT];
    if (value !== 'true') return because('do-not-disrupt-for-now', { value });
    const isJob = controllerOf(pod)?.kind === 'Job';
    return because(isJob ? 'do-not-disrupt-job' : 'do-not-disrupt', {}, { since });
  }
  if (!hold.budgets) return because('drain-waits-for-completion', {}, { since });

  const [budget] = hold.budgets;
  if (hold.why === 'overlap') {
    const root = hold.budgets.map(refOf).sort().join();
    return because('budgets-overlap', { budgets: namesOf(hold.budgets) }, { root });
  }
  if (hold.why === 'unprocessed') return waitingOn(budget, { explain: explainUnprocessed });
  const reason = isReady(pod) ? undefined : because('unready-pod-protected');
  return waitingOn(budget, { reason, explain: explainSpentBudget });
}
