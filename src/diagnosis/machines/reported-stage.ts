import type { Machine } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { allConditions, conditionWith, messageIn } from './conditions.ts';
import { gistOf } from './gist.ts';
import { clusterKeyOf } from './relations.ts';

/** The report of a drain that has only `wait-completed` pods left. */
const AWAITS_COMPLETION = /^[^;]*: waiting for completion(\s+After above Pods[^;]*)?$/;
/** The report of a drain that has evicted every pod that it may, and waits for them to stop. */
const AWAITS_STOP = /^[^;]*: deletionTimestamp set, but still not removed[^;]*$/;

function drainCause(report: string, isNodeDown: boolean): string {
  if (AWAITS_COMPLETION.test(report)) return 'completion-reported';
  return AWAITS_STOP.test(report) && !isNodeDown ? 'termination-reported' : 'drain-reported';
}

/** Without the workload cluster, the Machine's own conditions and events are all there is. */
export function explainReportedStage(
  machine: Machine,
  stage: 'drain' | 'detach',
  snapshot: Snapshot,
): Blocker {
  const silent = allConditions(machine).some(showsSilentNode);
  const notReady = allConditions(machine).some(showsUnreadyNode);
  const report = reportOn(machine, stage, snapshot);
  const facts = { node: machine.status.nodeRef?.name, report, silent, notReady };
  const cause = stage === 'drain' ? drainCause(report, silent || notReady) : 'detach-reported';
  return because(cause, facts, { root: `${clusterKeyOf(machine)} ${silent}` });
}

/** A Machine repeats its Node's conditions, and so does its health check. */
function showsSilentNode({ type, status, reason = '', message = '' }: Condition): boolean {
  if (/Ready (is|on node is reporting status) Unknown|Kubelet stopped posting/.test(message))
    return true;
  const isOfNode = type === 'NodeHealthy' || type === 'NodeReady';
  return isOfNode && status === 'Unknown' && !/InspectionFailed|InternalError/.test(reason);
}

function showsUnreadyNode({ type, status, message = '' }: Condition): boolean {
  if (type === 'NodeReady') return status === 'False';
  return /Ready (is|on node is reporting status) False/.test(message);
}

export function reportOn(machine: Machine, stage: 'drain' | 'detach', snapshot: Snapshot): string {
  const old = stage === 'drain' ? 'DrainingSucceeded' : 'VolumeDetachSucceeded';
  const full = messageIn(
    conditionWith(machine, 'Deleting', 'True') ?? conditionWith(machine, old, 'False'),
  );
  // The first line only names the stage. Cluster API 1.9 and later list pods or volumes under it.
  const [, ...details] = full.split(/\n\s*\* /);
  const failure =
    stage === 'drain'
      ? eventsOf(machine, snapshot).find(({ reason }) => reason === 'FailedDrainNode')
      : undefined;
  return details.join('; ') || gistOf(messageIn(failure) || full);
}
