import { Leases, type Node, NODE_LEASE_NAMESPACE, Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { downFor, isUnreachable } from '../../diagnosis/deletions/dead-node.ts';
import { formatDuration, MINUTE } from '../../text/duration.ts';

/** As long as Kubernetes waits before it evicts pods from a silent node. Most reboots take less. */
const SILENCE_MS = 5 * MINUTE;

export function attestOff(nodeName: string): string {
  return `The machine behind ${nodeName} is powered off or destroyed, not just cut off or rebooting.`;
}

/** Why a node may still be running its pods. Nothing is forced off such a node. */
export function signOfLife(node: Node, snapshot: Snapshot): string | undefined {
  const { name } = node.metadata;
  if (!isUnreachable(node)) {
    const state = isReady(node) ? 'is Ready' : 'has a kubelet that still reports';
    return `${name} ${state}, so its containers may be running and writing.`;
  }
  if (!(downFor(node, snapshot) >= SILENCE_MS)) {
    return `${name} has not been silent for ${formatDuration(SILENCE_MS)}, and may be rebooting.`;
  }

  const canSee = snapshot.sees(Leases, NODE_LEASE_NAMESPACE) && snapshot.sees(Pods);
  if (snapshot.origin === 'live' && !canSee) {
    return `Node leases or pods cannot be read, so what still runs on ${name} is unknown.`;
  }
  const renewed = snapshot.get(Leases, name, NODE_LEASE_NAMESPACE)?.spec.renewTime;
  if (renewed && !(snapshot.now - Date.parse(renewed) >= SILENCE_MS)) {
    return `The kubelet of ${name} renewed its lease in the last ${formatDuration(SILENCE_MS)}.`;
  }

  const nodes = snapshot.list(Nodes);
  const silent = nodes.filter(isUnreachable).length;
  return silent > 1 && silent * 2 > nodes.length
    ? `${silent} of ${nodes.length} nodes are unreachable, which points to the network rather than to dead machines.`
    : undefined;
}
