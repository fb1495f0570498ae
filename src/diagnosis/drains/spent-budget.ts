import {
  type Budget,
  type HorizontalAutoscaler,
  HorizontalAutoscalers,
} from '../../cluster/objects/budget.ts';
import { Leases } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf, namesOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { latest } from '../moments.ts';
import { workloadNameOf } from '../owners.ts';
import { lacksPods } from '../pods/workloads.ts';
import {
  arithmeticOf,
  desiredOf,
  isHealthy,
  lacksScale,
  podsLeftOut,
  podsUnder,
  recount,
  scaleOf,
  type Tally,
  tallyOf,
  workloadsOf,
} from './budget.ts';
import { downPeerOf, keeperOf, keepersComplaint } from './keeper.ts';

export function autoscalerOf(
  { kind, metadata }: Workload,
  snapshot: Snapshot,
): HorizontalAutoscaler | undefined {
  return snapshot
    .list(HorizontalAutoscalers, metadata.namespace)
    .find(({ spec: { scaleTargetRef: to } }) => to.kind === kind && to.name === metadata.name);
}

/** Why a budget allows no eviction. */
export function explainSpentBudget(budget: Budget, snapshot: Snapshot): Blocker {
  const tally = tallyOf(budget, snapshot);
  const pods = podsUnder(budget, snapshot).filter((pod) => !isFinished(pod));
  const facts = { ...tally, arithmetic: arithmeticOf(budget, tally) };
  const counted = recount(budget, snapshot);

  const fault = tally.fault ?? (counted.expected === 0 ? nothingToCount(budget, pods) : undefined);
  if (fault) {
    // Finished pods count here too.
    const stray = podsUnder(budget, snapshot).find(lacksScale);
    const owner = stray && controllerOf(stray);
    const about = {
      stray: stray?.metadata.name,
      strayOwner: owner && `${owner.kind} ${owner.name}`,
    };
    return because('budget-uncomputable', { fault, ...about });
  }
  const spentAt = conditionOf(budget, 'DisruptionAllowed')?.lastTransitionTime;
  // An eviction takes one off what is allowed, and leaves the counting to the controller.
  const isUncounted = counted.healthy > tally.healthy || tally.healthy > tally.desired;
  if (counted.allowed > 0 && isUncounted) {
    const readyAt = pods.map((pod) => conditionOf(pod, 'Ready')?.lastTransitionTime);
    const since = latest([spentAt, ...readyAt]);
    return because('budget-status-stale', { ...facts, ready: counted.healthy }, { since });
  }

  const living = pods.filter((pod) => !pod.metadata.deletionTimestamp);
  const replicas = Math.max(scaleOf(pods, snapshot) || tally.expected, tally.healthy);
  const hasHeadroom = desiredOf(budget, replicas) < replicas;
  const shortfall = { ...facts, replicas, hasHeadroom };

  const unready = oldest(living.filter((pod) => !isHealthy(pod)));
  if (unready) return waitingOnSibling(unready, shortfall);
  const leftOut = podsLeftOut(budget, snapshot);
  if (leftOut.length > 0 && tally.healthy >= tally.expected) {
    const about = { selected: namesOf(living), leftOut: namesOf(leftOut) };
    return because('budget-selects-role', { ...facts, ...about });
  }
  if (!hasHeadroom) return explainNoHeadroom(budget, pods, { tally, facts: shortfall }, snapshot);

  // A StatefulSet makes no replacement until the old pod has gone.
  const leaving = oldest(pods.filter((pod) => pod.metadata.deletionTimestamp));
  if (leaving && controllerOf(leaving)?.kind !== 'ReplicaSet') {
    return waitingOnSibling(leaving, shortfall);
  }
  const reason = because('budget-lacks-replicas', shortfall, { since: spentAt });
  const short = workloadsOf(pods, snapshot).find(lacksPods);
  return short ? waitingOn(short, { reason }) : reason;
}

function oldest(pods: Pod[]): Pod | undefined {
  const order = ({ metadata }: Pod): string => `${metadata.creationTimestamp} ${metadata.name}`;
  return pods.sort((a, b) => (order(a) < order(b) ? -1 : 1))[0];
}

function nothingToCount({ spec }: Budget, pods: readonly Pod[]): string {
  return spec.minAvailable === undefined && spec.maxUnavailable === undefined
    ? 'it sets neither minAvailable nor maxUnavailable'
    : `no controller asks for ${namesOf(pods)[0]}, so there is no replica count to go by`;
}

function waitingOnSibling(pod: Pod, facts: Facts): Blocker {
  const { name, creationTimestamp, deletionTimestamp } = pod.metadata;
  const notRunning = pod.status.phase === 'Pending' ? 'Pending' : 'not ready';
  const state = deletionTimestamp ? 'Terminating' : notRunning;
  const since =
    deletionTimestamp ?? conditionOf(pod, 'Ready')?.lastTransitionTime ?? creationTimestamp;
  return waitingOn(pod, {
    reason: because('budget-spent', { ...facts, sibling: name, state }, { since }),
  });
}

/** The budget would allow nothing even with every replica healthy. */
function explainNoHeadroom(
  budget: Budget,
  pods: readonly Pod[],
  { tally, facts: shortfall }: { tally: Tally; facts: Facts },
  snapshot: Snapshot,
): Blocker {
  const apps = [...new Set(pods.map((pod) => workloadNameOf(pod).name))].sort();
  const owner = keeperOf(budget, pods);
  const peer = downPeerOf(budget, pods, snapshot);
  if (peer) {
    const about = { ...shortfall, owner, peer: peer.metadata.name };
    return waitingOn(peer, { reason: because('budget-closed-for-peer', about) });
  }
  const ownerSays = keepersComplaint(budget, pods, snapshot);
  const facts = { ...shortfall, apps, owner, ownerSays };
  const { minAvailable, maxUnavailable } = budget.spec;
  if (minAvailable === '100%' || maxUnavailable === 0 || maxUnavailable === '0%') {
    return because(owner ? 'budget-kept-closed' : 'budget-allows-none', facts);
  }

  const [workload, ...others] = workloadsOf(pods, snapshot);
  const autoscaler = workload && others.length === 0 ? autoscalerOf(workload, snapshot) : undefined;
  const floor = autoscaler?.spec.minReplicas ?? 1;
  if (autoscaler && floor === workload?.spec.replicas) {
    return because('budget-at-autoscaler-floor', {
      ...facts,
      autoscaler: autoscaler.metadata.name,
      floor,
    });
  }
  if (owner) return because('budget-kept-closed', facts);
  return because(tally.healthy === 1 ? 'budget-single-replica' : 'budget-needs-all', facts);
}

/** Every edit of a budget passes through this state, which lasts only if the controller is down. */
export function explainUnprocessed(budget: Budget, snapshot: Snapshot): Blocker {
  const facts = {
    generation: budget.metadata.generation,
    observed: budget.status.observedGeneration ?? 0,
  };
  const since = snapshot.get(Leases, 'kube-controller-manager', 'kube-system')?.spec.renewTime;
  return because('budget-unprocessed', facts, { since });
}
