import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf, isReady, isTrue } from '../../cluster/objects/object.ts';
import type { ClusterOperator } from '../../cluster/objects/openshift.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { downFor, isDown, LONGEST_REBOOT, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { latest } from '../moments.ts';
import { lastMoveOfMachineConfig, MACHINE_CONFIG, machineConfigHoldup } from './machine-config.ts';
import { mentions } from './mentions.ts';
import { slowestOf } from './slow-pods.ts';

/** The other operators fail when one of these does, and so do the later of these. */
const FOUNDATIONS = ['etcd', 'kube-apiserver', 'network', 'machine-config', 'dns', 'ingress'];

export function foundationsFirst(operators: readonly ClusterOperator[]): ClusterOperator[] {
  const rank = ({ metadata: { name } }: ClusterOperator): number =>
    FOUNDATIONS.includes(name) ? FOUNDATIONS.indexOf(name) : FOUNDATIONS.length;
  return operators.toSorted((a, b) => rank(a) - rank(b));
}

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

/** Available says what is out, and Degraded often says why. */
function accountOf(operator: ClusterOperator): { state: string; message: string } {
  const told = (...types: string[]): string => {
    const conditions = types.flatMap((type) => conditionOf(operator, type) ?? []);
    const messages = conditions.flatMap(({ message, reason }) => message ?? reason ?? []);
    return [...new Set(messages)].join('; ');
  };
  const degraded = isTrue(operator, 'Degraded') ? ['Degraded'] : [];
  if (conditionOf(operator, 'Available')?.status === 'False') {
    return { state: 'unavailable', message: told('Available', ...degraded) };
  }
  if (degraded.length > 0) return { state: 'degraded', message: told('Degraded') };
  if (isTrue(operator, 'Progressing'))
    return { state: 'still updating', message: told('Progressing') };
  const refuses = conditionOf(operator, 'Upgradeable')?.status === 'False';
  return { state: 'not yet updated', message: refuses ? told('Upgradeable') : '' };
}

/** The dead node that a message names, or any where it tells of a DaemonSet, which needs them all. */
function deadNodeIn(message: string, snapshot: Snapshot): Node | undefined {
  const dead = snapshot.list(Nodes).filter(isDown);
  const named = dead.find(({ metadata }) => mentions(message, metadata.name));
  if (named || !/daemonset/i.test(message)) return named;
  return dead.find((node) => downFor(node, snapshot) >= LONGEST_REBOOT);
}

export function explainOperator(operator: ClusterOperator, snapshot: Snapshot): Blocker {
  const { state, message } = accountOf(operator);
  const facts = { state, message: gist(message) };

  const holdup =
    operator.metadata.name === MACHINE_CONFIG && machineConfigHoldup(message, snapshot);
  if (holdup) return holdup;

  const pod = slowestOf(podsOf(operator, snapshot), snapshot);
  if (pod) {
    const about = { ...facts, pod: pod.metadata.name, podNs: pod.metadata.namespace };
    return waitingOn(pod, { reason: because('operator-waits-for-pod', about) });
  }
  const reason = isFaulty(operator)
    ? because('operator-faulty', facts)
    : because('operator-slow', facts, { since: lastMoveOfOperator(operator, snapshot) });
  const dead = deadNodeIn(message, snapshot);
  return dead ? waitingOnDeadNode(dead, { reason }) : reason;
}
