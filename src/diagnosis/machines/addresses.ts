import { isIP } from 'node:net';
import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { clusterKeyOf, clusterOf, isControlPlane, vmOf } from './relations.ts';
import { homeOf, placementOf } from './workload.ts';

/** Link-local addresses and Docker's bridge are the same on many hosts. */
const NOT_UNIQUE = /^(169\.254\.|fe80:|172\.17\.0\.1$)/i;

function ipsIn(addresses: readonly { address?: string }[]): string[] {
  return addresses.flatMap(({ address = '' }) =>
    isIP(address) && !NOT_UNIQUE.test(address) ? address : [],
  );
}

/** A Machine's own IP addresses. One of the control plane may also hold the API server's. */
export function addressesOf(machine: Machine, snapshot: Snapshot): string[] {
  const vm = vmOf(machine.spec.infrastructureRef, machine.metadata.namespace, snapshot);
  const all = ipsIn([
    ...machine.status.addresses,
    ...(vm?.status.addresses.map((address) => ({ address })) ?? []),
    ...(placementOf(machine, snapshot).node?.status.addresses ?? []),
  ]);
  const endpoint = clusterOf(machine, snapshot)?.spec.controlPlaneEndpoint.host;
  return [...new Set(all)].filter((ip) => ip !== endpoint || !isControlPlane(machine));
}

function byAddress<T extends Machine | Node>(holders: readonly T[]): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const holder of holders) {
    for (const ip of new Set(ipsIn(holder.status.addresses)))
      index.set(ip, [...(index.get(ip)?.slice(0, 2) ?? []), holder]);
  }
  return index;
}

// Three holders of an address are enough to tell a conflict from a shared address.
const machinesByAddress = (snapshot: Snapshot): Map<string, Machine[]> =>
  byAddress(snapshot.list(Machines));
const nodesByAddress = (snapshot: Snapshot): Map<string, Node[]> => byAddress(snapshot.list(Nodes));

export interface Duplicate {
  address: string;
  holder: string;
  /** Other clusters may be on other networks, where the same address is no conflict. */
  sameCluster: boolean;
}

/** Another Machine, Node or API endpoint that has one of this Machine's addresses. */
export function duplicateOf(machine: Machine, snapshot: Snapshot): Duplicate | undefined {
  const { workload, node } = placementOf(machine, snapshot);
  const cluster = clusterKeyOf(machine);
  const endpoint = clusterOf(machine, snapshot)?.spec.controlPlaneEndpoint.host;

  for (const address of addressesOf(machine, snapshot)) {
    if (address === endpoint) {
      return { address, holder: "the cluster's API endpoint", sameCluster: true };
    }
    const machines = (snapshot.memo(machinesByAddress).get(address) ?? []).filter(
      (other) => other !== machine,
    );
    // An address that many share is a NAT gateway's or a load balancer's.
    if (machines.length > 1) continue;
    const [other] = machines;
    if (other) {
      const sameCluster = clusterKeyOf(other) === cluster && !other.metadata.deletionTimestamp;
      return { address, holder: `Machine ${other.metadata.name}`, sameCluster };
    }
    const [holder, another] = (workload?.memo(nodesByAddress).get(address) ?? []).filter(
      (found) => found !== node && found.metadata.name !== machine.metadata.name,
    );
    if (holder?.spec.providerID && !another) {
      const sameCluster = isReady(holder) && (homeOf(holder) ?? cluster) === cluster;
      return { address, holder: `Node ${holder.metadata.name}`, sameCluster };
    }
  }
  return undefined;
}
