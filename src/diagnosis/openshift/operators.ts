import { Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf, isReady, isTrue } from '../../cluster/objects/object.ts';
import type { ClusterOperator } from '../../cluster/objects/openshift.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { isDown, isPastDeadline, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { latest } from '../moments.ts';
import { lastMoveOfMachineConfig, MACHINE_CONFIG, machineConfigHoldup } from './machine-config.ts';
import { mentions } from './mentions.ts';

/** During a rollout some pod is always starting. One that has been at it this long is the holdup. */
const SLOW_POD = 10 * MINUTE;

export function isFaulty(operator: ClusterOperator): boolean {
  return isTrue(operator, 'Degraded') || conditionOf(operator, 'Available')?.status === 'False';
}

export function hasReached(operator: ClusterOperator, version: string | undefined): boolean {
  return operator.status.versions.some((own) => own.name === 'operator' && own.version === version);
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
  // A DaemonSet replaces a pod only once the last one is available, and never retries a crash.
  const rolled = podsOf(operator, snapshot).filter((pod) => {
    const owner = controllerOf(pod)?.kind;
    return owner === 'DaemonSet' || (isReady(pod) && owner !== 'Job');
  });
  return latest([
    conditionOf(operator, 'Progressing')?.lastTransitionTime,
    operator.metadata.name === MACHINE_CONFIG ? lastMoveOfMachineConfig(snapshot) : undefined,
    ...rolled.map(({ metadata }) => metadata.creationTimestamp),
  ]);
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
  const facts = { state, message: gist(message) };

  const holdup =
    operator.metadata.name === MACHINE_CONFIG && machineConfigHoldup(message, snapshot);
  if (holdup) return holdup;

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
