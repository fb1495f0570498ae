/** When a Machine last moved on, so that one which is slow but moving is no incident. */
import type { Machine } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { activeDrainOf } from '../drains/blocked-drains.ts';
import { latest } from '../moments.ts';
import { conditionWith } from './conditions.ts';
import { referred } from './relations.ts';
import { loopStartOf } from './restart-loop.ts';
import { stageOf } from './stages.ts';
import { placementOf } from './workload.ts';

export function deletionMovedAt(machine: Machine, snapshot: Snapshot): string | undefined {
  const { metadata, spec, status } = machine;
  const { workload, node } =
    stageOf(machine, snapshot) === 'drain' ? placementOf(machine, snapshot) : {};
  const began = (type: string): string | undefined =>
    conditionWith(machine, type, 'False')?.lastTransitionTime;
  return latest([
    metadata.deletionTimestamp,
    workload && node && activeDrainOf(node, workload)?.movedAt,
    status.deletion.waitForNodeVolumeDetachStartTime ?? began('VolumeDetachSucceeded'),
    began('PreTerminateDeleteHookSucceeded'),
    conditionWith(machine, 'PreTerminateDeleteHookSucceeded', 'True')?.lastTransitionTime,
    referred(spec.infrastructureRef, machine, snapshot)?.metadata.deletionTimestamp,
  ]);
}

/** In a new cluster, a worker waits long for its bootstrap data, and only then is its VM made. */
export function provisioningMovedAt(machine: Machine, snapshot: Snapshot): string | undefined {
  const bootstrapped =
    conditionWith(machine, 'BootstrapReady', 'True') ??
    conditionWith(machine, 'BootstrapConfigReady', 'True');
  return (
    loopStartOf(machine, snapshot) ??
    latest([machine.metadata.creationTimestamp, bootstrapped?.lastTransitionTime])
  );
}
