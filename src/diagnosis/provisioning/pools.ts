import type { Condition } from '../../cluster/objects/fields.ts';
import { type NodePool, NodePools } from '../../cluster/objects/karpenter.ts';
import { conditionOf, groupOf } from '../../cluster/objects/object.ts';
import { otherKind } from '../../cluster/objects/other.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { isCloudfleet } from './cloudfleet.ts';
import { type Match, matchOf } from './requirements.ts';

export function growsOnDemand({ metadata, spec }: NodePool): boolean {
  return spec.replicas === undefined && !metadata.deletionTimestamp;
}

/** Every pool that grows on demand, the nearest to what the pod asks for first. */
export function matchesOf(pod: Pod, snapshot: Snapshot): Match[] {
  return snapshot
    .list(NodePools)
    .filter(growsOnDemand)
    .map((pool) => matchOf(pod, pool, snapshot))
    .sort(
      (a, b) =>
        a.conflicts.length - b.conflicts.length ||
        a.pool.metadata.name.localeCompare(b.pool.metadata.name),
    );
}

/** The pools whose requirements and taints allow the pod. */
export function poolsFor(pod: Pod, snapshot: Snapshot): Match[] {
  return matchesOf(pod, snapshot).filter(({ conflicts }) => conflicts.length === 0);
}

export function classGroupOf({ spec }: NodePool): string {
  const { group, apiVersion = '' } = spec.template.spec.nodeClassRef;
  return group ?? groupOf(apiVersion);
}

/** Ready only sums up the other conditions, so any of those says more. */
function faultAmong(conditions: readonly Condition[] = [], bad = 'False'): Condition | undefined {
  const failing = conditions.filter(
    ({ type, status }) => status === bad && type !== 'NodeRegistrationHealthy',
  );
  return failing.find(({ type }) => type !== 'Ready') ?? failing[0];
}

/** Karpenter skips such a pool without a word to the pod. A v1beta1 pool has no conditions of its own. */
export function explainUnreadyPool(pool: NodePool, snapshot: Snapshot): Blocker | undefined {
  const ready = conditionOf(pool, 'Ready');
  if (ready?.status === 'True') return undefined;
  const { kind, name } = pool.spec.template.spec.nodeClassRef;
  const group = classGroupOf(pool);
  const nodeClass = kind && group ? snapshot.get(otherKind(group, kind), name) : undefined;

  // The pool only echoes its class.
  const fault =
    faultAmong(nodeClass?.status.conditions) ??
    faultAmong(pool.status.conditions) ??
    (ready && (faultAmong(nodeClass?.status.conditions, 'Unknown') ?? ready));
  if (!fault) return undefined;

  const isOfPool = fault.type !== 'NodeClassReady' && pool.status.conditions.includes(fault);
  const subject = isOfPool ? 'it' : `${kind ?? 'its node class'} ${name ?? ''}`.trim();
  const label =
    fault.status === 'Unknown' ? `${fault.type} is Unknown` : (fault.reason ?? fault.type);
  const facts = {
    pool: pool.metadata.name,
    subject,
    classKind: kind,
    nodeClass: isOfPool || !kind ? undefined : name,
    problem: `${fault.message ?? ''} (${label})`.trim(),
    cloudfleet: isCloudfleet(snapshot),
  };
  return because('pool-not-ready', facts, { root: isOfPool ? undefined : subject });
}
