/** What a deleting Machine waits for, stage by stage. */
import { Budgets } from '../../cluster/objects/budget.ts';
import { Clusters, type Machine } from '../../cluster/objects/cluster-api.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { explainStillAttached } from '../deletions/attachments.ts';
import { isUnreachable, strandedOn, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { explainDrain } from '../drains/drain.ts';
import { latestWarning } from '../indexes.ts';
import { allConditions, isError, messageIn } from './conditions.ts';
import { explainIdleController } from './controllers.ts';
import { explainHooks } from './hooks.ts';
import { explainLostConnection } from './joining.ts';
import { explainPause } from './pause.ts';
import { explainProvided, explainReport } from './provider.ts';
import { clusterKeyOf, clusterNameOf, clusterOf, isMissing, providedAt } from './relations.ts';
import { attachedTo, daemonsWithClaims, volumesOn } from './remains.ts';
import { explainReportedStage, reportOn } from './reported-stage.ts';
import { deadlineOf, type Stage, stageOf } from './stages.ts';
import { placementOf } from './workload.ts';

/** A timeout that is nearer than this will end the wait before a person could. */
const TIMEOUT_IS_NEAR_MS = 30 * MINUTE;
/** The controller looks again within a minute of a timeout. */
const TIMEOUT_GRACE_MS = 5 * MINUTE;

export function explainDeletion(machine: Machine, snapshot: Snapshot): Blocker {
  // The oldest releases record no stage, but a cordon shows that the drain has begun.
  const stage =
    stageOf(machine, snapshot) ??
    (placementOf(machine, snapshot).node?.spec.unschedulable ? 'drain' : undefined);
  return (
    explainPause(machine, snapshot) ??
    explainMissingCluster(machine, snapshot) ??
    (stage && explainStage(machine, stage, snapshot)) ??
    explainIdleController(machine, snapshot) ??
    explainLostConnection(machine, snapshot) ??
    explainStall(machine, stage, snapshot)
  );
}

function explainMissingCluster(machine: Machine, snapshot: Snapshot): Blocker | undefined {
  const cluster = clusterNameOf(machine);
  if (!cluster || clusterOf(machine, snapshot) || !snapshot.sees(Clusters)) return undefined;
  // A stage that has begun says more, and a dump may hold only some Clusters.
  if (stageOf(machine, snapshot)) return undefined;
  return because('machine-cluster-missing', { cluster }, { root: clusterKeyOf(machine) });
}

function explainStage(machine: Machine, stage: Stage, snapshot: Snapshot): Blocker | undefined {
  if (stage === 'pre-drain' || stage === 'pre-terminate')
    return explainHooks(machine, stage, snapshot);
  if (stage === 'infrastructure' || stage === 'bootstrap')
    return explainTeardown(machine, stage, snapshot);
  if (stage === 'node') return undefined;

  const left = (deadlineOf(machine, stage) ?? Infinity) - snapshot.now;
  if (left < TIMEOUT_IS_NEAR_MS && left > -TIMEOUT_GRACE_MS) {
    return because('stage-will-time-out', { stage });
  }
  const { workload, node } = placementOf(machine, snapshot);
  const seen =
    workload &&
    node &&
    (stage === 'drain'
      ? drain(node, workload, () => reportOn(machine, stage, snapshot))
      : detach(node, workload));
  if (seen) return seen;
  // Nothing is left to wait for, so the controller should have moved on.
  const isWhole =
    snapshot.origin === 'live'
      ? workload?.sees(Pods)
      : isMissing(machine.spec.infrastructureRef, machine, snapshot);
  if (isWhole) return undefined;
  return explainLostConnection(machine, snapshot) ?? explainReportedStage(machine, stage, snapshot);
}

function drain(node: Node, workload: Snapshot, reported: () => string): Blocker | undefined {
  // Without the budgets, only Cluster API's own words can name the one that refuses.
  const report = workload.sees(Budgets) ? '' : reported();
  const reason = because('machine-draining', { node: node.metadata.name, report });
  if (
    workload.cluster &&
    isUnreachable(node) &&
    strandedOn(node.metadata.name, workload).length > 0
  ) {
    return waitingOnDeadNode(node, { reason, snapshot: workload });
  }
  if (!explainDrain(node, workload)) return undefined;
  return waitingOn(node, { reason, snapshot: workload, explain: explainDrain });
}

function detach(node: Node, workload: Snapshot): Blocker | undefined {
  const volumes = volumesOn(node, workload);
  if (volumes.length === 0) return undefined;
  const reason = because('machine-awaits-detach', {
    volumes,
    daemons: daemonsWithClaims(node, workload),
  });
  const attached = attachedTo(node.metadata.name, workload);
  const attachment = attached.find(({ status }) => status.detachError) ?? attached[0];

  const isAsked = attachment?.metadata.deletionTimestamp;
  if (isUnreachable(node) && !isAsked && (workload.cluster || !attachment)) {
    return waitingOnDeadNode(node, { reason, snapshot: workload });
  }
  if (attachment) {
    const explain = (): Blocker => waitingOn(attachment, { explain: explainStillAttached });
    return waitingOn(node, { reason, snapshot: workload, explain });
  }
  return because('node-lists-volumes', { volumes, node: node.metadata.name });
}

function explainTeardown(
  machine: Machine,
  stage: 'infrastructure' | 'bootstrap',
  snapshot: Snapshot,
): Blocker | undefined {
  const { infrastructureRef, bootstrap } = machine.spec;
  const reference = stage === 'infrastructure' ? infrastructureRef : bootstrap.configRef;
  const object = providedAt(reference, machine, snapshot);
  if (object?.metadata.deletionTimestamp) {
    const reason = because('machine-awaits-provider', { stage, awaited: object.kind });
    return waitingOn(object, { reason, explain: explainProvided });
  }
  if (object || !reference || isMissing(reference, machine, snapshot)) return undefined;
  const type = stage === 'infrastructure' ? 'Infrastructure' : 'Bootstrap';
  const mirrored = allConditions(machine).filter((condition) => condition.type.startsWith(type));
  return explainReport(machine, reference.kind, mirrored, snapshot);
}

function explainStall(machine: Machine, stage: Stage | undefined, snapshot: Snapshot): Blocker {
  const errors = allConditions(machine).filter(
    (condition) =>
      (condition.type === 'Deleting' && isError(condition)) ||
      ['DeletionFailed', 'DrainingFailed'].includes(condition.reason ?? ''),
  );
  const facts = {
    stage,
    report: messageIn(errors[0]) || latestWarning(machine, snapshot)?.message,
    vmGone: isMissing(machine.spec.infrastructureRef, machine, snapshot),
  };
  return because('machine-deletion-stalled', facts, { root: clusterKeyOf(machine) });
}
