/** A KubeadmControlPlane neither scales nor rolls out until every member is known to be healthy. */
import { type ControlPlane, ControlPlanes } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { latest } from '../moments.ts';
import { controlPlaneChecks } from './checks.ts';
import { allConditions, conditionWith, troubleIn, wordsOf } from './conditions.ts';
import { explainEtcd } from './etcd.ts';
import { explainLostConnection } from './joining.ts';
import { explainPause } from './pause.ts';
import { clusterNameOf, controlPlaneMachines, isJoining } from './relations.ts';
import { illnessOf } from './unhealthy.ts';

const COMPONENTS = 'ControlPlaneComponentsHealthy';
const OF_COMPONENT = /(Pod|Member)Healthy$/;

export function findBlockedControlPlanes(snapshot: Snapshot): Symptom[] {
  return snapshot.list(ControlPlanes).flatMap((controlPlane) => {
    // A failing static pod is only an incident here while it holds up a rollout or a scale-up.
    const trouble =
      conditionWith(controlPlane, 'EtcdClusterHealthy', 'False') ??
      (hasWorkLeft(controlPlane) ? componentFaultOf(controlPlane, snapshot) : undefined);
    if (!trouble || isChanging(controlPlane, snapshot)) return [];
    // The trouble dates from a new Machine's creation, but its pods start only once it has joined.
    const joins = controlPlaneMachines(controlPlane, snapshot).map(
      (machine) => conditionWith(machine, 'NodeHealthy', 'True')?.lastTransitionTime,
    );
    const since = latest([trouble.lastTransitionTime, ...joins]);
    const more = { facts: { cluster: clusterNameOf(controlPlane) }, explain: explainBlocked };
    return symptom('control-plane-blocked', controlPlane, since, more);
  });
}

function hasWorkLeft({ spec, status }: ControlPlane): boolean {
  const updated = status.updatedReplicas ?? status.upToDateReplicas ?? status.replicas;
  return status.replicas !== spec.replicas || updated !== spec.replicas;
}

/** While Machines come and go, etcd is briefly unhealthy, and those Machines are watched anyway. */
export function isChanging(controlPlane: ControlPlane, snapshot: Snapshot): boolean {
  return (
    Boolean(controlPlane.metadata.deletionTimestamp) ||
    controlPlaneMachines(controlPlane, snapshot).some(
      (machine) => isJoining(machine) || machine.metadata.deletionTimestamp || illnessOf(machine),
    )
  );
}

function componentFaultOf(controlPlane: ControlPlane, snapshot: Snapshot): Condition | undefined {
  const failing = conditionWith(controlPlane, COMPONENTS, 'False');
  if (failing) return failing;
  // Health is also unknown before the first Machine, and while nothing looks at it.
  const isInspected =
    controlPlaneMachines(controlPlane, snapshot).length > 0 &&
    !explainPause(controlPlane, snapshot);
  if (!isInspected) return undefined;
  return (
    conditionWith(controlPlane, COMPONENTS, 'Unknown') ??
    conditionWith(controlPlane, 'EtcdClusterHealthy', 'Unknown')
  );
}

/** Undefined when the control plane would pass its preflight checks. */
export function explainHealth(controlPlane: ControlPlane, snapshot: Snapshot): Blocker | undefined {
  const etcd = explainEtcd(controlPlane, snapshot);
  const fault = componentFaultOf(controlPlane, snapshot);
  if (etcd || !fault) return etcd;
  const parts = controlPlaneMachines(controlPlane, snapshot).flatMap((machine) => {
    const part = troubleIn(allConditions(machine).filter(({ type }) => OF_COMPONENT.test(type)));
    return part ? `${part.type} on ${machine.metadata.name} (${wordsOf(part)})` : [];
  });
  const report = parts.length > 0 ? parts : wordsOf(fault);
  return (
    explainLostConnection(controlPlane, snapshot) ??
    because('control-plane-component-down', { report }, { since: fault.lastTransitionTime })
  );
}

export function explainBlocked(controlPlane: ControlPlane, snapshot: Snapshot): Blocker {
  const facts = {
    get checks() {
      return controlPlaneChecks(controlPlane, snapshot);
    },
  };
  return waitingOn(controlPlane, {
    reason: because('control-plane-held', facts),
    explain: explainHealth,
  });
}
