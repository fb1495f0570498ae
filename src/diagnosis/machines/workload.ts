/** Where a Machine's Node is: in the same snapshot, or behind another API server. */
import { CLUSTER_API, type Machine } from '../../cluster/objects/cluster-api.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { CLUSTER_NAME_LABEL, clusterKeyOf, clusterNameOf, machinesAround } from './relations.ts';

function nodesByProviderId(snapshot: Snapshot): Map<string | undefined, Node> {
  const known = snapshot.list(Nodes).filter((node) => node.spec.providerID);
  return new Map(known.map((node) => [node.spec.providerID?.toLowerCase(), node]));
}

/**
 * Names repeat between clusters, so in a live one a name counts only with Cluster API's own
 * annotations. A dump may have been trimmed of them, and nothing is written on its word.
 */
export function nodeOf(machine: Machine, workload: Snapshot): Node | undefined {
  const byId = workload.memo(nodesByProviderId).get(machine.spec.providerID?.toLowerCase());
  if (byId) return byId;
  const named = workload.get(Nodes, machine.status.nodeRef?.name);
  if (!named || (named.spec.providerID && machine.spec.providerID)) return undefined;
  const home = homeOf(named);
  const isOwn = home ? home === clusterKeyOf(machine) : workload.origin === 'dump';
  return workload.cluster || isOwn ? named : undefined;
}

/** The Cluster that a Node says it belongs to, as `namespace/name`. */
export function homeOf({ metadata: { annotations } }: Node): string | undefined {
  const name = annotations[CLUSTER_NAME_LABEL];
  return name && `${annotations[`${CLUSTER_API}/cluster-namespace`]}/${name}`;
}

function found(): Map<string, Snapshot | undefined> {
  return new Map();
}

/** The snapshot with the Nodes of an object's Cluster. Undefined, and a blind spot, if there is none. */
export function workloadOf(object: KubeObject, snapshot: Snapshot): Snapshot | undefined {
  const known = snapshot.memo(found);
  const key = clusterKeyOf(object);
  if (!known.has(key)) known.set(key, locate(object, snapshot));
  return known.get(key);
}

function locate(object: KubeObject, snapshot: Snapshot): Snapshot | undefined {
  const key = clusterKeyOf(object);
  if (machinesAround(object, snapshot).some((machine) => nodeOf(machine, snapshot)))
    return snapshot;
  if (snapshot.origin === 'dump') {
    if (snapshot.list(Nodes).some((node) => homeOf(node) === key)) return snapshot;
    const line = `The dump has no Nodes of workload cluster ${key}, which hides its pods and volumes.`;
    snapshot.noteBlindSpot(`workload ${key}`, line);
    return undefined;
  }
  // Until its own Nodes are read, this may yet turn out to be a self-hosted cluster.
  const isLoading =
    !snapshot.sees(Nodes) &&
    !snapshot.blindSpots.has(Nodes.id) &&
    snapshot.list(Nodes).length === 0;
  if (isLoading) return undefined;
  const workload = snapshot.workloadCluster(object.metadata.namespace ?? '', clusterNameOf(object));
  return workload.sees(Nodes) ? workload : undefined;
}

export interface Placement {
  /** Undefined when the workload cluster cannot be read. */
  workload?: Snapshot;
  node?: Node;
}

export function placementOf(machine: Machine, snapshot: Snapshot): Placement {
  const workload = workloadOf(machine, snapshot);
  return { workload, node: workload && nodeOf(machine, workload) };
}
