/** MachineDeployments, MachineSets and control planes that cannot make the Machines they want. */
import {
  type ControlPlane,
  ControlPlanes,
  MachineDeployments,
  type MachineGroup,
  MachineSets,
} from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { eventsOf, lastSeen } from '../indexes.ts';
import { allConditions, conditionWith, isError, wordsOf, WRITE_CONFLICT } from './conditions.ts';
import { explainHealth } from './control-plane.ts';
import { explainPause } from './pause.ts';
import {
  clusterKeyOf,
  clusterNameOf,
  controlPlaneMachines,
  controlPlaneOf,
  isUp,
} from './relations.ts';

type Owner = MachineGroup | ControlPlane;
type Fault = Pick<Condition, 'reason' | 'message' | 'lastTransitionTime'>;

/** A controller retries at least every 1,000 seconds, so an older error has ended. */
const LONGEST_RETRY_MS = 20 * MINUTE;

export function findShortfalls(snapshot: Snapshot): Symptom[] {
  const owners: Owner[] = [
    ...snapshot.list(MachineDeployments).filter(({ spec }) => !spec.paused),
    ...snapshot.list(MachineSets),
    ...snapshot.list(ControlPlanes),
  ];
  return owners.flatMap((owner) => {
    if (owner.metadata.deletionTimestamp) return [];
    const fault = (explainPause(owner, snapshot) ? pausedScaleUpOf : faultOf)(owner, snapshot);
    if (!fault) return [];
    const more = { facts: { cluster: clusterNameOf(owner) }, explain: explainShortfall };
    return symptom('machines-not-created', owner, fault.lastTransitionTime, more);
  });
}

function isShort({ spec, status }: Owner): boolean {
  return (status.replicas ?? 0) < (spec.replicas ?? 0);
}

function faultOf(owner: Owner, snapshot: Snapshot): Fault | undefined {
  return blockedScaleUpOf(owner) ?? blockedRolloutOf(owner) ?? reconcileErrorOf(owner, snapshot);
}

/**
 * A move leaves an object paused and without a status, and a backup pauses for minutes. Before 1.9
 * nothing dates a pause, so there it is told only of a dump, which a person has asked about.
 */
function pausedScaleUpOf(owner: Owner, snapshot: Snapshot): Fault | undefined {
  if (owner.status.replicas === undefined || !isShort(owner)) return undefined;
  return conditionWith(owner, 'Paused', 'True') ?? (snapshot.origin === 'dump' ? {} : undefined);
}

function blockedScaleUpOf(owner: Owner): Fault | undefined {
  if (!isShort(owner)) return undefined;
  return allConditions(owner).find((condition) =>
    condition.type === 'ScalingUp'
      ? condition.status === 'True' && /blocked/.test(condition.message ?? '')
      : ['MachinesCreated', 'Resized'].includes(condition.type) && isError(condition),
  );
}

/** A rollout to a missing template makes no MachineSet, so nothing is ever short of a Machine. */
function blockedRolloutOf(owner: Owner): Fault | undefined {
  const { message = '' } = conditionWith(owner, 'ScalingUp', 'False') ?? {};
  if (!/would be blocked.* not exist/.test(message)) return undefined;
  const rollout = conditionWith(owner, 'RollingOut', 'True');
  return rollout && { message, lastTransitionTime: rollout.lastTransitionTime };
}

/** Before 1.9, a reconcile that fails leaves only an event, and an old `observedGeneration`. */
function reconcileErrorOf(owner: Owner, snapshot: Snapshot): Fault | undefined {
  const isBehind = (owner.status.observedGeneration ?? Infinity) < (owner.metadata.generation ?? 0);
  if (!isBehind && !isShort(owner)) return undefined;
  const event = eventsOf(owner, snapshot).find(
    ({ reason, message = '' }) => reason === 'ReconcileError' && !message.includes(WRITE_CONFLICT),
  );
  if (!event || snapshot.now - lastSeen(event) > LONGEST_RETRY_MS) return undefined;
  const { reason, message, firstTimestamp, metadata } = event;
  return { reason, message, lastTransitionTime: firstTimestamp ?? metadata.creationTimestamp };
}

/** Newer releases give only the kind of a template that is missing. */
function templatesIn(report: string, { spec }: Owner): string[] {
  if (!('template' in spec)) return [];
  const { infrastructureRef, bootstrap } = spec.template.spec;
  return [infrastructureRef, bootstrap.configRef].flatMap((template) =>
    template && report.includes(template.kind) && !report.includes(`"${template.name}"`)
      ? `${template.kind} ${template.name}`
      : [],
  );
}

function explainShortfall(owner: Owner, snapshot: Snapshot): Blocker {
  const paused = explainPause(owner, snapshot);
  if (paused) return paused;
  const report = wordsOf(faultOf(owner, snapshot));
  const facts = {
    have: owner.status.replicas ?? 0,
    wanted: owner.spec.replicas ?? 0,
    report,
    templates: templatesIn(report, owner),
  };
  const root = clusterKeyOf(owner);
  if (/not exist|not found|Cloning|Creation|ReconcileError/.test(report)) {
    return because('machine-creation-fails', facts, { root });
  }
  // Preflight checks hold new Machines back for as long as the control plane is changing.
  const reason = because('machine-creation-held', facts, { root });
  const changing = controlPlaneMachines(owner, snapshot).find((machine) => !isUp(machine));
  if (changing) return waitingOn(changing, { reason });
  const controlPlane = controlPlaneOf(owner, snapshot);
  return controlPlane ? waitingOn(controlPlane, { reason, explain: explainHealth }) : reason;
}
