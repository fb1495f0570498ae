import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import type { Situation } from '../remedy.ts';

/** The Machine nearest to the cause that offers a remedy, and the cluster that holds it. */
export function machineIn({
  link,
  chain,
}: Situation): { machine: Machine; snapshot: Snapshot } | undefined {
  const upToHere = chain.links.slice(0, chain.links.indexOf(link) + 1);
  const found = upToHere.findLast(({ object }) => object.kind === Machines.kind);
  return found && { machine: found.object as Machine, snapshot: found.snapshot };
}

export const UNSEEN =
  'The workload cluster cannot be read, so what is left on the node is unknown.';
