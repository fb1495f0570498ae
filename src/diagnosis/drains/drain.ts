import { Budgets } from '../../cluster/objects/budget.ts';
import type { NodeClaim } from '../../cluster/objects/karpenter.ts';
import type { Node } from '../../cluster/objects/node.ts';
import {
  conditionOf,
  controllerOf,
  isReady,
  namesOf,
  refOf,
} from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { parseDuration } from '../../text/duration.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { budgetNotes } from '../budget-notes.ts';
import { isDown, isPastDeadline, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { latest } from '../moments.ts';
import { workloadNameOf } from '../owners.ts';
import { budgetsOf } from './budget.ts';
import { type Drain, drainOf, machineOf } from './drainers.ts';
import { DO_NOT_DISRUPT, type Held, type Hold, remainingOn } from './remaining.ts';
import { explainSpentBudget, explainUnprocessed } from './spent-budget.ts';

/** The drain of a node that is known to be draining, whether or not the node shows by whom. */
export function knownDrainOf(node: Node, snapshot: Snapshot): Drain {
  const drain = drainOf(node, snapshot) ?? { since: undefined };
  // Only a Machine's chain leads into a workload cluster, where the Machine cannot be seen.
  if (drain.drainer || !snapshot.cluster) return drain;
  return { ...drain, drainer: machineOf(node, snapshot)?.drainer };
}

/** Why a draining node is not empty. Undefined when nothing is left to evict. */
export function explainDrain(node: Node, snapshot: Snapshot): Blocker | undefined {
  const drain = knownDrainOf(node, snapshot);
  const { held, terminating, evictable } = remainingOn(node, snapshot, drain.drainer);
  const facts = { drainer: drain.drainer, ...notesOn(node) };
  const alsoStuck = drain.onBehalfOf ? [drain.onBehalfOf] : [];

  const first = held.find((one) => !endsByItself(one)) ?? held[0];
  if (first) {
    const deadline = forcedAt(node, drain);
    if (deadline > snapshot.now) {
      return because('drain-has-deadline', { deadline: new Date(deadline).toISOString() });
    }
    const holders = [...new Set(held.map(holderOf))];
    const pods = namesOf(held.map(({ pod }) => pod));
    const all = { ...facts, pods, others: holders.slice(1) };
    return waitingOn(first.pod, {
      reason: because('drain-blocked', all, { alsoStuck }),
      explain: (pod) => explainHold(pod, first.hold, drain),
    });
  }

  const late = terminating.find((pod) => isPastDeadline(pod, snapshot));
  if (late) {
    const about = { ...facts, pod: late.metadata.name, podNs: late.metadata.namespace };
    const since = late.metadata.deletionTimestamp;
    return waitingOn(late, {
      reason: because('drain-waits-for-terminating', about, { since, alsoStuck }),
    });
  }
  if (terminating.length > 0) return because('drain-pods-stopping', { pods: namesOf(terminating) });
  if (evictable.length === 0) return undefined;
  if (isDown(node)) return waitingOnDeadNode(node);
  const since = latest([drain.since, ...evictable.map((pod) => evictableSince(pod, snapshot))]);
  return because(
    'drain-not-evicting',
    { ...facts, pods: namesOf(evictable), seesBudgets: snapshot.sees(Budgets) },
    { since, alsoStuck },
  );
}

/** A drainer needs time to notice that a budget has opened. */
function evictableSince(pod: Pod, snapshot: Snapshot): string | undefined {
  const [budget] = budgetsOf(pod, snapshot);
  const allows = budget && conditionOf(budget, 'DisruptionAllowed');
  // An unready pod passes a closed budget by its policy, and nothing dates a change of that.
  return allows?.status === 'False'
    ? new Date(snapshot.now).toISOString()
    : allows?.lastTransitionTime;
}

/** The log line is worth a mention only where the vendor's article would send someone to it. */
function notesOn(node: Node): Facts {
  const { rke2Advice, retryNote } = budgetNotes(node);
  return { rke2Advice, retryNote: rke2Advice && retryNote };
}

/** When Karpenter will delete the pods whatever protects them. NaN when it waits for ever. */
function forcedAt(node: Node, { drainer, onBehalfOf }: Drain): number {
  if (drainer !== 'Karpenter' || !onBehalfOf) return NaN;
  const { metadata, spec } = onBehalfOf as NodeClaim;
  const noted = metadata.annotations['karpenter.sh/nodeclaim-termination-timestamp'];
  if (noted) return Date.parse(noted);
  const deleted = metadata.deletionTimestamp ?? node.metadata.deletionTimestamp ?? '';
  return Date.parse(deleted) + (parseDuration(spec.terminationGracePeriod ?? '') ?? NaN);
}

/** Such a wait is normal for a time, and must not hide one that never ends. */
function endsByItself({ pod, hold }: Held): boolean {
  if (hold.budgets) return false;
  const isTimed = pod.metadata.annotations[DO_NOT_DISRUPT] !== 'true';
  return hold.why === 'wait-completed' || isTimed || controllerOf(pod)?.kind === 'Job';
}

function holderOf({ pod, hold }: Held): string {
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
