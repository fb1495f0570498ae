/** What the remedies for a spent budget have in common. */
import { type Budget, Budgets } from '../../cluster/objects/budget.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import {
  budgetsOf,
  podsUnder,
  recount,
  type Tally,
  tallyOf,
} from '../../diagnosis/drains/budget.ts';
import { knownDrainOf } from '../../diagnosis/drains/drain.ts';
import { drainOf } from '../../diagnosis/drains/drainers.ts';
import { podsToEvict, remainingOn } from '../../diagnosis/drains/remaining.ts';
import { formatDuration, HOUR, MINUTE } from '../../text/duration.ts';
import type { Plan, Situation } from '../remedy.ts';
import { isAtOneOf } from '../temporary.ts';
import type { Change } from '../writes/fields.ts';

/** One budget in the way of one drain. */
export interface Blockage {
  node: Node;
  budget: Budget;
  tally: Tally;
  /** The budget's pods that are neither finished nor leaving, on any node. */
  members: Pod[];
  /** Those on the node whose eviction it refuses. */
  ready: Pod[];
  unready: Pod[];
}

export function blockageIn({ link, chain, snapshot }: Situation): Blockage | undefined {
  const budget = snapshot.get(Budgets, link.object.metadata.name, link.object.metadata.namespace);
  const drain = chain.links
    .slice(0, chain.links.indexOf(link))
    .findLast(({ cause }) => cause === 'drain-blocked');
  const node = snapshot.get(Nodes, drain?.object.metadata.name);
  if (!budget || !node) return undefined;

  const { drainer } = knownDrainOf(node, snapshot);
  const held = remainingOn(node, snapshot, drainer)
    .held.filter(({ hold }) => hold.why === 'spent' && hold.budgets[0] === budget)
    .map(({ pod }) => pod);
  const reported = tallyOf(budget, snapshot);
  return {
    node,
    budget,
    tally: reported.fault ? { ...recount(budget, snapshot), fault: reported.fault } : reported,
    members: podsUnder(budget, snapshot).filter(
      (pod) => !isFinished(pod) && !pod.metadata.deletionTimestamp,
    ),
    ready: held.filter(isReady),
    unready: held.filter((pod) => !isReady(pod)),
  };
}

const LONGEST = HOUR;
export const RESTORED = `It is put back when the pods have left the node, or after ${formatDuration(LONGEST)}.`;

export function untilDrained({
  node,
  budget,
}: Blockage): Pick<Plan, 'temporary' | 'clearsWithinMs'> {
  const { namespace, name } = budget.metadata;
  return {
    temporary: { subject: `${namespace}/${name} on ${node.metadata.name}`, forMs: LONGEST },
    // OpenShift's drainer retries only every five minutes once it has failed for a while.
    clearsWithinMs: 15 * MINUTE,
  };
}

const LIMITS = ['minAvailable', 'maxUnavailable', 'unhealthyPodEvictionPolicy'];

export function changesALimit(change: Change): boolean {
  return isAtOneOf(
    change,
    LIMITS.map((field) => ['spec', field]),
  );
}

/** Over once the drain is given up, or needs nothing more of this budget. */
export function hasLeftNode(subject: string, snapshot: Snapshot): boolean {
  const [, namespace, budgetName, nodeName] = /^(.+)\/(.+) on (.+)$/.exec(subject) ?? [];
  if (!nodeName || !snapshot.sees(Nodes)) return false;
  const node = snapshot.get(Nodes, nodeName);
  if (!node || !drainOf(node, snapshot)) return true;
  if (!snapshot.sees(Pods) || !snapshot.sees(Budgets)) return false;

  return !podsToEvict(node, snapshot, knownDrainOf(node, snapshot).drainer).some(
    (pod) =>
      pod.metadata.namespace === namespace &&
      !pod.metadata.deletionTimestamp &&
      budgetsOf(pod, snapshot).some(({ metadata }) => metadata.name === budgetName),
  );
}
