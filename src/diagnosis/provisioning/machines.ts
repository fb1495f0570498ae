import type { Requirement } from '../../cluster/objects/fields.ts';
import { NODE_POOL_LABEL } from '../../cluster/objects/karpenter.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import { isFinished } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOn } from '../indexes.ts';
import { type Amounts, amountsOf, holds } from '../quantity.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { meets } from '../selectors.ts';
import { INSTANCE_TYPE } from './requirements.ts';

/** What is left of a node for a pod that has it to itself, apart from the DaemonSets. */
export function roomBesideDaemons(node: Node, snapshot: Snapshot): Amounts {
  const room = { ...amountsOf(node.status.allocatable) };
  for (const pod of podsOn(node.metadata.name, snapshot)) {
    if (controllerOf(pod)?.kind !== 'DaemonSet' || isFinished(pod)) continue;
    for (const [resource, amount] of Object.entries(effectiveRequests(pod.spec))) {
      room[resource] = (room[resource] ?? 0) - amount;
    }
  }
  return room;
}

/** The provider's catalogue is not in the cluster. The nodes show some of it. */
export interface Machine {
  node: Node;
  type: string | undefined;
  pool: string | undefined;
  capacity: Amounts;
  room: Amounts;
}

/** One node for each instance type and pool, the smallest first. */
export function knownMachines(snapshot: Snapshot): Machine[] {
  const machines = new Map<string, Machine>();
  for (const node of snapshot.list(Nodes)) {
    const { [INSTANCE_TYPE]: type, [NODE_POOL_LABEL]: pool } = node.metadata.labels;
    const { capacity } = node.status;
    const key = [type, pool, capacity.cpu, type ?? capacity.memory].join();
    const first = machines.get(key)?.node.metadata.name;
    if (first !== undefined && first < node.metadata.name) continue;
    const room = roomBesideDaemons(node, snapshot);
    machines.set(key, { node, type, pool, capacity: amountsOf(capacity), room });
  }
  const by = (resource: string, a: Machine, b: Machine): number =>
    (a.capacity[resource] ?? 0) - (b.capacity[resource] ?? 0);
  return [...machines.values()].sort((a, b) => by('cpu', a, b) || by('memory', a, b));
}

/** Labels that say where a machine is or how it is paid for, and nothing of its size. */
const PLACEMENT = /topology\.|region$|capacity-type$/;

/** The smallest machine that the pool is known to make and that would hold the pod. */
export function smallestMachine(
  pool: string,
  wanted: readonly Requirement[],
  requests: Amounts,
  snapshot: Snapshot,
): Machine | undefined {
  const shape = wanted.filter(({ key }) => !PLACEMENT.test(key));
  return snapshot
    .memo(knownMachines)
    .find(
      (machine) =>
        machine.pool === pool &&
        holds(machine.room, requests) &&
        shape.every((each) => meets(machine.node.metadata.labels, each)),
    );
}
