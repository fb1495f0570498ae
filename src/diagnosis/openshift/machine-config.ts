import { Nodes } from '../../cluster/objects/node.ts';
import { type ConfigPool, ConfigPools, machineConfigOf } from '../../cluster/objects/openshift.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Blocker, waitingOn } from '../blocker.ts';
import { latest } from '../moments.ts';
import { mentions } from './mentions.ts';
import { explainNodeUpdate, lastMoveOfNode } from './node-update.ts';
import { isBehind, isDegraded, lastMoveOfPool } from './pools.ts';

export const MACHINE_CONFIG = 'machine-config';
const REQUIRED_POOL = 'operator.machineconfiguration.openshift.io/required-for-upgrade';

/** Any degraded pool holds the operator. Of the others only the required ones do: the masters. */
function poolHolding(message: string | undefined, snapshot: Snapshot): ConfigPool | undefined {
  const pools = snapshot.list(ConfigPools);
  const behind = pools.filter(isBehind);
  const isRequired = ({ metadata }: ConfigPool): boolean => REQUIRED_POOL in metadata.labels;
  return (
    pools.find(isDegraded) ??
    behind.find(isRequired) ??
    behind.find(({ metadata }) => mentions(message, metadata.name)) ??
    // A partial dump may not say which pools are required.
    (pools.some(isRequired) ? undefined : behind.find(({ spec }) => !spec.paused))
  );
}

/** The pool that the machine-config operator waits for, or its node where pools cannot be read. */
export function machineConfigHoldup(
  message: string | undefined,
  snapshot: Snapshot,
): Blocker | undefined {
  if (snapshot.sees(ConfigPools)) {
    const pool = poolHolding(message, snapshot);
    return pool && waitingOn(pool);
  }
  const node = snapshot.list(Nodes).find((each) => {
    const { updating, failure } = machineConfigOf(each);
    return (updating || failure) && explainNodeUpdate(each, snapshot);
  });
  return node && waitingOn(node, { explain: explainNodeUpdate });
}

export function lastMoveOfMachineConfig(snapshot: Snapshot): string | undefined {
  return latest(
    snapshot.sees(ConfigPools)
      ? snapshot.list(ConfigPools).map((pool) => lastMoveOfPool(pool, snapshot))
      : snapshot.list(Nodes).map((node) => lastMoveOfNode(node, snapshot)),
  );
}
