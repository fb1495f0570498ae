import { Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf, isReady, isTrue } from '../../cluster/objects/object.ts';
import {
  type ClusterOperator,
  type ConfigPool,
  ConfigPools,
} from '../../cluster/objects/openshift.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { isDown, isPastDeadline, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { latest } from '../moments.ts';
import { isBehind, isDegraded, lastMoveOfPool } from './pools.ts';

const MACHINE_CONFIG = 'machine-config';
const REQUIRED_POOL = 'operator.machineconfiguration.openshift.io/required-for-upgrade';
/** During a rollout some pod is always starting. One that has been at it this long is the holdup. */
const SLOW_POD = 10 * MINUTE;

export function isFaulty(operator: ClusterOperator): boolean {
  return isTrue(operator, 'Degraded') || conditionOf(operator, 'Available')?.status === 'False';
}

export function hasReached(operator: ClusterOperator, version: string | undefined): boolean {
  return operator.status.versions.some((own) => own.name === 'operator' && own.version === version);
}

/** Whether a controller's message has a name as a word of its own. */
export function mentions(message: string | undefined, name: string): boolean {
  return (message ?? '').split(/[^\w.-]+|\.(?:\s|$)/).includes(name);
}

function podsOf({ metadata, status }: ClusterOperator, snapshot: Snapshot): Pod[] {
  const related = status.relatedObjects.flatMap(({ resource, name }) =>
    resource === 'namespaces' && name ? name : [],
  );
  return [...new Set([...related, `openshift-${metadata.name}`])]
    .flatMap((namespace) => snapshot.list(Pods, namespace))
    .filter((pod) => !isFinished(pod));
}

/** An operator's conditions stand still while it rolls its pods or its nodes. */
export function lastMoveOfOperator(
  operator: ClusterOperator,
  snapshot: Snapshot,
): string | undefined {
  const pools = operator.metadata.name === MACHINE_CONFIG ? snapshot.list(ConfigPools) : [];
  const rolled = podsOf(operator, snapshot).filter(
    (pod) => isReady(pod) && controllerOf(pod)?.kind !== 'Job',
  );
  return latest([
    conditionOf(operator, 'Progressing')?.lastTransitionTime,
    ...pools.map((pool) => lastMoveOfPool(pool, snapshot)),
    ...rolled.map(({ metadata }) => metadata.creationTimestamp),
  ]);
}

/** Any degraded pool holds the operator. Of the others only the required ones do: the masters. */
function poolHolding(message: string | undefined, snapshot: Snapshot): ConfigPool | undefined {
  const pools = snapshot.list(ConfigPools);
  const behind = pools.filter(isBehind);
  return (
    pools.find(isDegraded) ??
    behind.find(({ metadata }) => REQUIRED_POOL in metadata.labels) ??
    behind.find(({ metadata }) => mentions(message, metadata.name))
  );
}

/** The pod that has been out of action for longest, if that is longer than a rollout explains. */
export function slowestOf(pods: readonly Pod[], snapshot: Snapshot): Pod | undefined {
  const downAt = (pod: Pod): number =>
    Date.parse(
      pod.metadata.deletionTimestamp ??
        conditionOf(pod, 'Ready')?.lastTransitionTime ??
        pod.metadata.creationTimestamp ??
        '',
    );
  return pods
    .filter((pod) => !isFinished(pod) && (!isReady(pod) || isPastDeadline(pod, snapshot)))
    .filter((pod) => snapshot.now - downAt(pod) >= SLOW_POD)
    .sort((a, b) => downAt(a) - downAt(b) || (a.metadata.name < b.metadata.name ? -1 : 1))[0];
}

export function explainOperator(operator: ClusterOperator, snapshot: Snapshot): Blocker {
  const available = conditionOf(operator, 'Available');
  const [state, condition] =
    available?.status === 'False'
      ? ['unavailable', available]
      : isTrue(operator, 'Degraded')
        ? ['degraded', conditionOf(operator, 'Degraded')]
        : ['still updating', conditionOf(operator, 'Progressing')];
  const message = condition?.message ?? condition?.reason;
  const facts = { state, message };

  const pool = operator.metadata.name === MACHINE_CONFIG && poolHolding(message, snapshot);
  if (pool) return waitingOn(pool);

  const pod = slowestOf(podsOf(operator, snapshot), snapshot);
  if (pod) {
    const about = { ...facts, pod: pod.metadata.name, podNs: pod.metadata.namespace };
    return waitingOn(pod, { reason: because('operator-waits-for-pod', about) });
  }
  if (!isFaulty(operator)) {
    return because('operator-slow', facts, { since: lastMoveOfOperator(operator, snapshot) });
  }
  const reason = because('operator-faulty', facts);
  const dead = snapshot
    .list(Nodes)
    .find((node) => isDown(node) && mentions(message, node.metadata.name));
  return dead ? waitingOnDeadNode(dead, { reason }) : reason;
}
