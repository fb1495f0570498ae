import type { NodeClaim } from '../../cluster/objects/karpenter.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { namesOf } from '../../cluster/objects/object.ts';
import { machineConfigOf } from '../../cluster/objects/openshift.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { DAY, parseDuration } from '../../text/duration.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { budgetNotes } from '../budget-notes.ts';
import { isDown, isPastDeadline, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { deletedAt, latest } from '../moments.ts';
import { subjectOf } from '../owners.ts';
import { budgetsOf } from './budget.ts';
import { type Drain, drainOf, machineOf } from './drainers.ts';
import { endsByItself, explainHold, holderOf } from './holds.ts';
import { explainNotEvicting } from './not-evicting.ts';
import { remainingOn } from './remaining.ts';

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
    const { name: pod, namespace: podNs } = late.metadata;
    const about = { ...facts, pod, podNs, hasBudget: budgetsOf(late, snapshot).length > 0 };
    const since = late.metadata.deletionTimestamp;
    return waitingOn(late, {
      reason: because('drain-waits-for-terminating', about, { since, alsoStuck }),
    });
  }
  if (terminating.length > 0) return explainStopping(node, drain, terminating, snapshot);
  if (evictable.length === 0) return undefined;
  if (isDown(node)) return waitingOnDeadNode(node);

  return explainNotEvicting(node, { drain, evictable, facts }, snapshot);
}

/** A grace period is waited out in silence, unless the drainer gives up or the end is days away. */
function explainStopping(
  node: Node,
  { drainer }: Drain,
  pods: readonly Pod[],
  snapshot: Snapshot,
): Blocker {
  const deadline = latest(pods.map(({ metadata }) => metadata.deletionTimestamp));
  const last = pods.find(({ metadata }) => metadata.deletionTimestamp === deadline);
  // Nobody waits for a scale-down.
  const isScaleDown = drainer === 'Karpenter' || drainer === 'cluster-autoscaler';
  const isFarOff = !isScaleDown && Date.parse(deadline ?? '') - snapshot.now > DAY;
  if (!last || !(isFarOff || machineConfigOf(node).failure)) {
    return because('drain-pods-stopping', { pods: namesOf(pods) });
  }
  const { name: pod, namespace: podNs, deletionGracePeriodSeconds: grace } = last.metadata;
  return because(
    'drain-waits-out-grace',
    { pod, podNs, grace, deadline },
    { root: subjectOf(last), since: deletedAt(last) },
  );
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
