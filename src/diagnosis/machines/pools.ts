/** MachinePools, whose instances the provider makes as a group, often with no Machine for each. */
import { type MachineGroup, MachinePools } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { conditionWith, isError } from './conditions.ts';
import { explainPause } from './pause.ts';
import { errorOf, explainProvided } from './provider.ts';
import { referred } from './relations.ts';
import { explainReference } from './without-node.ts';

/** A large pool is not ready for hours while it rolls, so only an error counts. */
export function findFailingPools(snapshot: Snapshot): Symptom[] {
  return snapshot.list(MachinePools).flatMap((pool) => {
    const unready = conditionWith(pool, 'InfrastructureReady', 'False');
    if (!unready || pool.metadata.deletionTimestamp || explainPause(pool, snapshot)) return [];
    const group = referred(pool.spec.template.spec.infrastructureRef, pool, snapshot);
    const isFailing = group ? errorOf(group) : isError(unready);
    return isFailing ? symptom('machine-pool-failing', pool, unready.lastTransitionTime) : [];
  });
}

export function explainMachinePool(pool: MachineGroup, snapshot: Snapshot): Blocker | undefined {
  const { infrastructureRef } = pool.spec.template.spec;
  const paused = explainPause(pool, snapshot);
  if (pool.metadata.deletionTimestamp) {
    const group = referred(infrastructureRef, pool, snapshot);
    const isAwaited = group?.metadata.deletionTimestamp;
    return paused ?? (isAwaited ? waitingOn(group, { explain: explainProvided }) : undefined);
  }
  if (!conditionWith(pool, 'InfrastructureReady', 'False')) return undefined;
  return paused ?? explainReference(pool, infrastructureRef, snapshot);
}
