/** Machines that had a Node, are broken, and are not being replaced. */
import { type HealthCheck, HealthChecks, type Machine } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import {
  allConditions,
  conditionWith,
  messageIn,
  terminalFailureOf,
  wordsOf,
} from './conditions.ts';
import { explainIdleController } from './controllers.ts';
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

/** What marks a Machine as broken. It allocates nothing, as it runs on every Machine at each check. */
export function illnessOf({ status }: Machine): Condition | undefined {
  return status.conditions.find(isIllness);
}

function isIllness({ type, status, reason }: Condition): boolean {
  if (status !== 'False') return false;
  if (type === 'NodeHealthy') return reason === 'NodeNotFound' || reason === 'NodeDeleted';
  return type === 'HealthCheckSucceeded';
}

export function explainUnhealthy(machine: Machine, snapshot: Snapshot): Blocker {
  const root = clusterKeyOf(machine);
  const paused = explainPause(machine, snapshot);
  if (paused) return paused;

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
    report: terminalFailureOf(machine) ?? wordsOf(illnessOf(machine)),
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
  const held = above && (explainPause(above, snapshot) ?? explainIdleController(above, snapshot));
  return above && held ? waitingOn(above, { reason, explain: () => held }) : reason;
}

function blockedHealthCheckOf(machine: Machine, snapshot: Snapshot): HealthCheck | undefined {
  return snapshot
    .list(HealthChecks, machine.metadata.namespace)
    .find(
      (check) =>
        clusterNameOf(check) === clusterNameOf(machine) &&
        conditionWith(check, 'RemediationAllowed', 'False'),
    );
}

function explainBlockedHealthCheck(check: HealthCheck): Blocker {
  const condition = allConditions(check).find(({ type }) => type === 'RemediationAllowed');
  return because('too-many-unhealthy', { report: wordsOf(condition) });
}
