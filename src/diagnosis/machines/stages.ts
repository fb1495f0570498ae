import { CLUSTER_API, type Machine } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { parseDuration, SECOND } from '../../text/duration.ts';
import { allConditions, conditionWith } from './conditions.ts';
import { hooksOf } from './hooks.ts';
import { clusterOf, referred } from './relations.ts';

/** In the order in which Cluster API goes through them. */
export type Stage =
  'pre-drain' | 'drain' | 'detach' | 'pre-terminate' | 'infrastructure' | 'bootstrap' | 'node';

export const SKIP_ANNOTATIONS = {
  drain: `machine.${CLUSTER_API}/exclude-node-draining`,
  detach: `machine.${CLUSTER_API}/exclude-wait-for-node-volume-detach`,
};

const BY_REASON = new Map<string | undefined, Stage>([
  ['WaitingForPreDrainHook', 'pre-drain'],
  ['DrainingNode', 'drain'],
  ['WaitingForVolumeDetach', 'detach'],
  ['WaitingForPreTerminateHook', 'pre-terminate'],
  ['WaitingForInfrastructureDeletion', 'infrastructure'],
  ['WaitingForBootstrapDeletion', 'bootstrap'],
  ['DeletingNode', 'node'],
]);

/** The stage at which a deleting Machine stands. Undefined when nothing shows that one has begun. */
export function stageOf(machine: Machine, snapshot: Snapshot): Stage | undefined {
  const stated = BY_REASON.get(conditionWith(machine, 'Deleting', 'True')?.reason);
  if (stated) return stated;

  // A stage that was skipped or timed out leaves its condition False, so look from the end.
  const { infrastructureRef, bootstrap } = machine.spec;
  const isDeleting = (reference: typeof infrastructureRef): boolean =>
    Boolean(referred(reference, machine, snapshot)?.metadata.deletionTimestamp);
  const statusOf = (type: string): string | undefined =>
    allConditions(machine).find((condition) => condition.type === type)?.status;
  const infrastructure = conditionWith(machine, 'InfrastructureReady', 'False')?.reason ?? '';

  if (isDeleting(infrastructureRef)) return 'infrastructure';
  if (isDeleting(bootstrap.configRef)) return 'bootstrap';
  const node = conditionWith(machine, 'NodeHealthy', 'False')?.reason;
  if (infrastructure === 'Deleted' || node === 'DeletionFailed') return 'node';
  const terminate = statusOf('PreTerminateDeleteHookSucceeded');
  if (terminate === 'True' || infrastructure.startsWith('Delet')) return 'infrastructure';
  if (terminate === 'False') return 'pre-terminate';
  if (statusOf('VolumeDetachSucceeded') === 'False') return 'detach';
  if (statusOf('DrainingSucceeded') === 'False') return 'drain';

  const skipsNode =
    !machine.status.nodeRef || clusterOf(machine, snapshot)?.metadata.deletionTimestamp;
  if (!skipsNode && hooksOf(machine, 'pre-drain').length > 0) return 'pre-drain';
  const pastDetach = skipsNode || statusOf('VolumeDetachSucceeded') === 'True';
  return pastDetach && hooksOf(machine, 'pre-terminate').length > 0 ? 'pre-terminate' : undefined;
}

/** Its Node stays cordoned to the end, with whatever pods a timeout or a skip left on it. */
export function isPastDrain(machine: Machine, snapshot: Snapshot): boolean {
  const stage = stageOf(machine, snapshot);
  return stage !== undefined && stage !== 'pre-drain' && stage !== 'drain';
}

/** How long a stage may take. Zero, the default, is for ever. */
export function timeoutOf({ spec }: Machine, stage: 'drain' | 'detach'): number {
  const [text = '0', seconds] =
    stage === 'drain'
      ? [spec.nodeDrainTimeout, spec.deletion.nodeDrainTimeoutSeconds]
      : [spec.nodeVolumeDetachTimeout, spec.deletion.nodeVolumeDetachTimeoutSeconds];
  return seconds === undefined ? (parseDuration(text) ?? 0) : seconds * SECOND;
}

/** When a stage will give up by itself. Undefined when it waits for ever. */
export function deadlineOf(machine: Machine, stage: 'drain' | 'detach'): number | undefined {
  const { deletion } = machine.status;
  const [started, type] =
    stage === 'drain'
      ? [deletion.nodeDrainStartTime, 'DrainingSucceeded']
      : [deletion.waitForNodeVolumeDetachStartTime, 'VolumeDetachSucceeded'];
  const limit = timeoutOf(machine, stage);
  const since = started ?? conditionWith(machine, type, 'False')?.lastTransitionTime;
  return limit && since ? Date.parse(since) + limit : undefined;
}
