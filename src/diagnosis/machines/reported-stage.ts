import type { Machine } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { allConditions, conditionWith, messageIn } from './conditions.ts';
import { gistOf } from './gist.ts';
import { clusterKeyOf } from './relations.ts';

/** Without the workload cluster, the Machine's own conditions and events are all there is. */
export function explainReportedStage(
  machine: Machine,
  stage: 'drain' | 'detach',
  snapshot: Snapshot,
): Blocker {
  const silent = allConditions(machine).some(
    ({ type, status, reason }) =>
      type === 'NodeHealthy' && status === 'Unknown' && reason !== 'InspectionFailed',
  );
  const report = reportOn(machine, stage, snapshot);
  const facts = { node: machine.status.nodeRef?.name, report, silent };
  const cause = stage === 'drain' ? 'drain-reported' : 'detach-reported';
  return because(cause, facts, { root: `${clusterKeyOf(machine)} ${silent}` });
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
  return details.join('; ') || gistOf(failure?.message ?? full);
}
