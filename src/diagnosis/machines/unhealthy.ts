/** Machines that had a Node, are broken, and are not being replaced. */
import { type HealthCheck, HealthChecks, type Machine } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import { conditionOf, controllerOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { selects } from '../selectors.ts';
import {
  allConditions,
  conditionWith,
  hasLostNode,
  messageIn,
  terminalFailureOf,
  wordsOf,
} from './conditions.ts';
import { waitingOnIdle } from './controllers.ts';
import { explainEtcd, orphansOf } from './etcd.ts';
import { explainPause } from './pause.ts';
import {
  clusterKeyOf,
  clusterNameOf,
  controlPlaneOf,
  isControlPlane,
  isJoining,
  machinesAround,
  referred,
} from './relations.ts';
import { placementOf } from './workload.ts';

/** A Node that was ever Ready has a later transition than this after its Machine's creation. */
const STARTUP_MS = 30 * MINUTE;

/** What marks a Machine as broken. It runs on every Machine at each check. */
export function illnessOf(machine: Machine): Condition | undefined {
  for (const condition of machine.status.conditions) {
    if (condition.status === 'False' && isIllness(condition, machine)) return condition;
  }
  return undefined;
}

function isIllness(condition: Condition, machine: Machine): boolean {
  const { type } = condition;
  if (type !== 'NodeHealthy') return type === 'HealthCheckSucceeded';
  return hasLostNode(condition) || wasNeverReady(condition, machine);
}

function wasNeverReady(
  { type, message = '', lastTransitionTime = '' }: Condition,
  { metadata }: Machine,
): boolean {
  const age = Date.parse(lastTransitionTime) - Date.parse(metadata.creationTimestamp ?? '');
  return (
    type === 'NodeHealthy' &&
    age < STARTUP_MS &&
    /condition Ready is False|Node\.Ready:/.test(message)
  );
}

export function explainUnhealthy(machine: Machine, snapshot: Snapshot): Blocker {
  const root = clusterKeyOf(machine);
  const paused = explainPause(machine, snapshot);
  if (paused) return paused;

  const illness = illnessOf(machine);
  if (illness && wasNeverReady(illness, machine)) {
    const { node } = placementOf(machine, snapshot);
    const report = messageIn((node && conditionOf(node, 'Ready')) ?? illness);
    return because(
      'node-never-ready',
      { node: machine.status.nodeRef?.name, report },
      { root, alsoStuck: node && [node] },
    );
  }

  const blocked = blockedHealthCheckOf(machine, snapshot);
  const owner = conditionWith(machine, 'OwnerRemediated', 'False');
  if (blocked && !owner) return waitingOn(blocked, { explain: explainBlockedHealthCheck });

  // An owner replaces one Machine at a time.
  const controller = controllerOf(machine);
  const ahead = machinesAround(machine, snapshot).find(
    (other) =>
      controllerOf(other)?.name === controller?.name &&
      (other.metadata.deletionTimestamp || (isControlPlane(other) && isJoining(other))),
  );
  const facts = {
    report: terminalFailureOf(machine) ?? describeIllness(illness),
    owner: controller ? `${controller.kind} ${controller.name}` : 'Its owner',
    refusal: messageIn(owner),
  };
  if (!owner) return because('machine-has-no-remediation', facts, { root });
  const reason = because('remediation-refused', facts, { root });
  if (ahead) return waitingOn(ahead, { reason });

  const controlPlane = isControlPlane(machine) ? controlPlaneOf(machine, snapshot) : undefined;
  if (controlPlane && orphansOf(controlPlane, snapshot).length > 0) {
    return waitingOn(controlPlane, { reason, explain: explainEtcd });
  }
  const above = referred(controller, machine, snapshot);
  return (above && waitingOnIdle(above, snapshot, reason)) ?? reason;
}

function describeIllness(illness: Condition | undefined): string {
  return hasLostNode(illness) ? `its Node no longer exists: ${illness?.reason}` : wordsOf(illness);
}

function blockedHealthCheckOf(machine: Machine, snapshot: Snapshot): HealthCheck | undefined {
  return snapshot
    .list(HealthChecks, machine.metadata.namespace)
    .find(
      (check) =>
        clusterNameOf(check) === clusterNameOf(machine) &&
        (!check.spec.selector || selects(check.spec.selector, machine.metadata.labels)) &&
        conditionWith(check, 'RemediationAllowed', 'False'),
    );
}

function explainBlockedHealthCheck(check: HealthCheck): Blocker {
  const condition = allConditions(check).find(({ type }) => type === 'RemediationAllowed');
  return because('too-many-unhealthy', { report: wordsOf(condition) });
}
