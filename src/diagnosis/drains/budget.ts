/** The disruption controller's arithmetic. */
import { type Budget, Budgets } from '../../cluster/objects/budget.ts';
import { conditionOf, controllerOf, isReady } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { workloadOf } from '../owners.ts';
import { perSnapshot } from '../scheduling/constraint.ts';
import { SelectorIndex, selects } from '../selectors.ts';

export interface Tally {
  expected: number;
  desired: number;
  healthy: number;
  allowed: number;
  /** Why the controller cannot count. It then allows nothing, and the other numbers are stale. */
  fault?: string;
}

/** How long the controller counts an evicted pod as gone while it waits to see the deletion. */
const DISRUPTION_KEPT = 2 * MINUTE;
const WITHOUT_SCALE = new Set(['DaemonSet', 'Job', 'Node']);

export function lacksScale(pod: Pod): boolean {
  return WITHOUT_SCALE.has(controllerOf(pod)?.kind ?? '');
}

function covers({ apiVersion, spec: { selector } }: Budget, pod: Pod): boolean {
  if (!selects(selector, pod.metadata.labels)) return false;
  // In v1beta1 an empty selector selected nothing.
  if (apiVersion !== 'policy/v1beta1' || !selector) return true;
  return Object.keys(selector.matchLabels).length + selector.matchExpressions.length > 0;
}

const indexes = perSnapshot<SelectorIndex<Budget>, string | undefined>();

export function budgetsOf(pod: Pod, snapshot: Snapshot): Budget[] {
  const { namespace, labels } = pod.metadata;
  const index = indexes(
    snapshot,
    namespace,
    () => new SelectorIndex(snapshot.list(Budgets, namespace), ({ spec }) => spec.selector),
  );
  return index.selecting(labels).filter((budget) => covers(budget, pod));
}

export function podsUnder(budget: Budget, snapshot: Snapshot): Pod[] {
  return snapshot.list(Pods, budget.metadata.namespace).filter((pod) => covers(budget, pod));
}

/** The running pods that the budget leaves out, of the controllers whose other pods it selects. */
export function podsLeftOut(budget: Budget, snapshot: Snapshot): Pod[] {
  const owners = new Set(
    podsUnder(budget, snapshot).flatMap((pod) => controllerOf(pod)?.name ?? []),
  );
  return snapshot
    .list(Pods, budget.metadata.namespace)
    .filter(
      (pod) => owners.has(controllerOf(pod)?.name ?? '') && isHealthy(pod) && !covers(budget, pod),
    );
}

export function workloadsOf(pods: readonly Pod[], snapshot: Snapshot): Workload[] {
  return [...new Set(pods.flatMap((pod) => workloadOf(pod, snapshot) ?? []))];
}

export function isHealthy(pod: Pod): boolean {
  return isReady(pod) && !pod.metadata.deletionTimestamp;
}

/** Percentages round up, in both fields. */
function scaled(value: number | string, total: number): number {
  return typeof value === 'number' ? value : Math.ceil((Number.parseInt(value, 10) * total) / 100);
}

/** How many of `expected` pods must stay healthy. */
export function desiredOf({ spec }: Budget, expected: number): number {
  if (spec.maxUnavailable === undefined) return scaled(spec.minAvailable ?? 0, expected);
  return Math.max(0, expected - scaled(spec.maxUnavailable, expected));
}

/** The replicas that the pods' controllers ask for. Unknown when one of them cannot be read. */
export function scaleOf(pods: readonly Pod[], snapshot: Snapshot): number | undefined {
  const managed = pods.filter(controllerOf);
  const isKnown = (pod: Pod): boolean => {
    const workload = workloadOf(pod, snapshot);
    if (workload?.kind === 'ReplicaSet') return controllerOf(workload) === undefined;
    return workload !== undefined && !WITHOUT_SCALE.has(workload.kind);
  };
  if (!managed.every(isKnown)) return undefined;
  return workloadsOf(managed, snapshot).reduce((sum, { spec }) => sum + (spec.replicas ?? 1), 0);
}

/** What the controller would write, worked out from the pods and their workloads. */
export function recount(budget: Budget, snapshot: Snapshot): Tally {
  const { spec, status } = budget;
  const pods = podsUnder(budget, snapshot);
  const healthy = pods.filter((pod) => {
    const evictedAt = Date.parse(status.disruptedPods[pod.metadata.name] ?? '');
    return isHealthy(pod) && !(snapshot.now - evictedAt < DISRUPTION_KEPT);
  }).length;

  let expected = 0;
  if (typeof spec.minAvailable === 'number') expected = pods.length;
  else if (spec.minAvailable !== undefined || spec.maxUnavailable !== undefined) {
    const unscalable = pods.filter(lacksScale).map(controllerOf)[0];
    const scale = scaleOf(pods, snapshot);
    const fault = unscalable
      ? `${unscalable.kind} ${unscalable.name} has no replica count`
      : scale === undefined && reportedFault(budget);
    if (fault) return { expected, desired: 0, healthy, allowed: 0, fault };
    expected = scale ?? status.expectedPods ?? pods.length;
  }
  const desired = desiredOf(budget, expected);
  return { expected, desired, healthy, allowed: expected > 0 ? Math.max(0, healthy - desired) : 0 };
}

function reportedFault(budget: Budget): string | undefined {
  const condition = conditionOf(budget, 'DisruptionAllowed');
  return condition?.reason === 'SyncFailed' ? condition.message || 'SyncFailed' : undefined;
}

const recounts = perSnapshot<Tally, Budget>();

/** The numbers that the eviction API goes by: the status, unless a dump was stripped of it. */
export function tallyOf(budget: Budget, snapshot: Snapshot): Tally {
  const { expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed } = budget.status;
  if (disruptionsAllowed === undefined)
    return recounts(snapshot, budget, () => recount(budget, snapshot));
  return {
    expected: expectedPods ?? 0,
    desired: desiredHealthy ?? 0,
    healthy: currentHealthy ?? 0,
    allowed: disruptionsAllowed,
    fault: reportedFault(budget),
  };
}

/** An edited snapshot, once the controller has caught up with a namespace's budgets. */
export function withBudgetsRecounted(snapshot: Snapshot, namespace: string | undefined): Snapshot {
  const edits = snapshot.list(Budgets, namespace).map((budget) => {
    const { expected, desired, healthy, allowed, fault } = recount(budget, snapshot);
    const failure = { type: 'DisruptionAllowed', status: 'False', reason: 'SyncFailed' };
    const status: Budget['status'] = {
      observedGeneration: budget.metadata.generation,
      expectedPods: expected,
      desiredHealthy: desired,
      currentHealthy: healthy,
      disruptionsAllowed: allowed,
      disruptedPods: budget.status.disruptedPods,
      conditions: fault ? [{ ...failure, message: fault }] : [],
    };
    return { object: { ...budget, status } };
  });
  return snapshot.with(edits);
}

/** `minAvailable 50% of 3 needs 2`. */
export function arithmeticOf({ spec }: Budget, { expected, desired }: Tally): string {
  if (typeof spec.minAvailable === 'number') return `minAvailable needs ${desired}`;
  const rule =
    spec.maxUnavailable === undefined
      ? `minAvailable ${spec.minAvailable}`
      : `maxUnavailable ${spec.maxUnavailable}`;
  return `${rule} of ${expected} needs ${desired}`;
}
