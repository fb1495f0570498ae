/** How Karpenter and Cluster API replace their nodes in an upgrade. */
import {
  CLUSTER_API,
  ControlPlanes,
  type Machine,
  MachineDeployments,
  Machines,
} from '../cluster/objects/cluster-api.ts';
import { NODE_POOL_LABEL, NodePools } from '../cluster/objects/karpenter.ts';
import type { Node } from '../cluster/objects/node.ts';
import { controllerOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Drainer } from '../diagnosis/drains/drainers.ts';
import { SKIP_ANNOTATIONS, timeoutOf } from '../diagnosis/machines/stages.ts';
import { nodeOf } from '../diagnosis/machines/workload.ts';
import { formatDuration } from '../text/duration.ts';

const MACHINE_ANNOTATION = `${CLUSTER_API}/machine`;
const DEPLOYMENT_NAME_LABEL = `${CLUSTER_API}/deployment-name`;

/** Who replaces a node in an upgrade, where that drainer has rules of its own. */
export function keeperOf({ metadata }: Node): Drainer | undefined {
  if (NODE_POOL_LABEL in metadata.labels) return 'Karpenter';
  return MACHINE_ANNOTATION in metadata.annotations ? 'Cluster API' : undefined;
}

function machinesByNode(snapshot: Snapshot): Map<Node | undefined, Machine> {
  return new Map(snapshot.list(Machines).map((machine) => [nodeOf(machine, snapshot), machine]));
}

/** Undefined in a workload cluster, whose Machines are in its management cluster. */
function machineUnder(node: Node, snapshot: Snapshot): Machine | undefined {
  return keeperOf(node) === 'Cluster API' ? snapshot.memo(machinesByNode).get(node) : undefined;
}

export function isNeverDrained(node: Node, snapshot: Snapshot): boolean {
  return SKIP_ANNOTATIONS.drain in (machineUnder(node, snapshot)?.metadata.annotations ?? {});
}

/** After this long, the node's keeper deletes it with whatever is left. */
export function timeLimitOn(node: Node, snapshot: Snapshot): string | undefined {
  if (keeperOf(node) === 'Karpenter') {
    const pool = snapshot.get(NodePools, node.metadata.labels[NODE_POOL_LABEL]);
    return pool?.spec.template.spec.terminationGracePeriod;
  }
  const machine = machineUnder(node, snapshot);
  const limit = machine && timeoutOf(machine, 'drain');
  return limit ? formatDuration(limit) : undefined;
}

/** Whether a rollout makes this Machine's successor first. Undefined when its owner cannot be seen. */
export function surges(machine: Machine, snapshot: Snapshot): boolean | undefined {
  const { labels, namespace } = machine.metadata;
  const controller = controllerOf(machine);
  const owner =
    controller?.kind === ControlPlanes.kind
      ? snapshot.get(ControlPlanes, controller.name, namespace)
      : snapshot.get(MachineDeployments, labels[DEPLOYMENT_NAME_LABEL], namespace);
  if (!owner) return undefined;
  const { spec } = owner;
  return [spec.rollout.strategy, 'strategy' in spec ? spec.strategy : spec.rolloutStrategy].every(
    ({ type, rollingUpdate: { maxSurge = 1 } }) =>
      type !== 'OnDelete' && !/^0%?$/.test(`${maxSurge}`),
  );
}

export function getsSurgeNode(node: Node, snapshot: Snapshot): boolean {
  const machine = machineUnder(node, snapshot);
  return machine !== undefined && surges(machine, snapshot) === true;
}
