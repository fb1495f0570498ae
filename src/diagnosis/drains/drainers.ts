/** Who is draining a node, and since when. */
import { z } from 'zod';
import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import { NodeClaims } from '../../cluster/objects/karpenter.ts';
import type { Node } from '../../cluster/objects/node.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import { machineConfigOf, OpenShiftMachines } from '../../cluster/objects/openshift.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import { DaemonSets } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { SECOND } from '../../text/duration.ts';
import { KURED_REBOOT } from '../deletions/dead-node.ts';
import { eventsOf, lastSeen, podsOn } from '../indexes.ts';
import { isPastDrain } from '../machines/stages.ts';

export type Drainer =
  | 'Karpenter'
  | 'cluster-autoscaler'
  | 'Cluster API'
  | "OpenShift's Machine API"
  | "OpenShift's machine-config controller"
  | "Rancher's upgrade controller"
  | 'kured';

export interface Drain {
  /** Absent for a bare cordon, which is all that `kubectl drain` leaves. */
  drainer?: Drainer;
  since: string | undefined;
  /** The object whose deletion waits for the drain. */
  onBehalfOf?: KubeObject;
}

type Recogniser = (node: Node, snapshot: Snapshot) => Drain | undefined;

export const KARPENTER_TAINTS = ['karpenter.sh/disrupted', 'karpenter.sh/disruption'];
export const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
export const UPGRADE_NODE_LABEL = 'upgrade.cattle.io/node';

/** The taint alone means that Karpenter still waits for a replacement node. It never cordons. */
const karpenter: Recogniser = ({ metadata, spec }, snapshot) => {
  const deleting =
    metadata.deletionTimestamp && metadata.finalizers.includes('karpenter.sh/termination');
  if (!deleting && !spec.taints.some(({ key }) => KARPENTER_TAINTS.includes(key))) return undefined;
  const claim = snapshot.list(NodeClaims).find(({ status }) => status.nodeName === metadata.name);
  const since = metadata.deletionTimestamp ?? claim?.metadata.deletionTimestamp;
  return since ? { drainer: 'Karpenter', since, onBehalfOf: claim } : undefined;
};

const clusterAutoscaler: Recogniser = (node) => {
  const taint = node.spec.taints.find(({ key }) => key === 'ToBeDeletedByClusterAutoscaler');
  if (!taint) return undefined;
  // The taint's value is the Unix time at which it was set.
  const since = new Date(Number(taint.value) * SECOND).toJSON() ?? taint.timeAdded;
  return { drainer: 'cluster-autoscaler', since };
};

const machineConfig: Recogniser = (node, snapshot) => {
  if (!machineConfigOf(node).draining) return undefined;
  return { drainer: "OpenShift's machine-config controller", since: cordonedAt(node, snapshot) };
};

/** The Machine that a node says it belongs to. `object` is absent when that is in another cluster. */
export function machineOf(
  { metadata: { annotations } }: Node,
  snapshot: Snapshot,
): { drainer: Drainer; name: string; object?: KubeObject } | undefined {
  const [namespace, openshiftName] = annotations['machine.openshift.io/machine']?.split('/') ?? [];
  if (openshiftName) {
    const object = snapshot.get(OpenShiftMachines, openshiftName, namespace);
    return { drainer: "OpenShift's Machine API", name: openshiftName, object };
  }
  const name = annotations['cluster.x-k8s.io/machine'];
  if (!name) return undefined;
  const object = snapshot.get(Machines, name, annotations['cluster.x-k8s.io/cluster-namespace']);
  return { drainer: 'Cluster API', name, object };
}

const machineDeletion: Recogniser = (node, snapshot) => {
  const { drainer, object } = machineOf(node, snapshot) ?? {};
  const deleted = object?.metadata.deletionTimestamp;
  if (!deleted) return undefined;
  // Either annotation makes the deletion pass over the drain.
  const skips = Object.keys(object.metadata.annotations).some((key) =>
    key.endsWith('/exclude-node-draining'),
  );
  return skips ? undefined : { drainer, since: deleted, onBehalfOf: object };
};

function isLeftByMachine(node: Node, snapshot: Snapshot): boolean {
  const { drainer, object } = machineOf(node, snapshot) ?? {};
  if (drainer !== 'Cluster API' || !object?.metadata.deletionTimestamp) return false;
  return isPastDrain(object as Machine, snapshot);
}

/** Rancher's upgrade pod runs `kubectl drain` on its own node, in an init container. */
export function isDrainingItsNode(pod: Pod): boolean {
  if (!(UPGRADE_NODE_LABEL in pod.metadata.labels) || isFinished(pod)) return false;
  const status = pod.status.initContainerStatuses.find(({ name }) => name === 'drain');
  return status !== undefined && status.state?.terminated?.exitCode !== 0;
}

const rancherUpgrade: Recogniser = (node, snapshot) => {
  if (!podsOn(node.metadata.name, snapshot).some(isDrainingItsNode)) return undefined;
  return { drainer: "Rancher's upgrade controller", since: cordonedAt(node, snapshot) };
};

const holder = z.object({ nodeID: z.string() });
/** With `--concurrency` above one, the annotation holds a list of locks. */
const kuredLock = z.union([
  holder.transform((one) => [one]),
  z.object({ locks: z.array(holder) }).transform(({ locks }) => locks),
]);

function nodesLockedByKured(snapshot: Snapshot): string[] {
  return snapshot.list(DaemonSets).flatMap(({ metadata }) => {
    const lock = metadata.annotations['weave.works/kured-node-lock'];
    try {
      return lock ? kuredLock.parse(JSON.parse(lock)).map(({ nodeID }) => nodeID) : [];
    } catch {
      // People write anything there to stop reboots.
      return [];
    }
  });
}

const kured: Recogniser = (node, snapshot) => {
  const { name, annotations } = node.metadata;
  const isRebooting =
    KURED_REBOOT in annotations || snapshot.memo(nodesLockedByKured).includes(name);
  return isRebooting ? { drainer: 'kured', since: cordonedAt(node, snapshot) } : undefined;
};

export function cordonedAt(node: Node, snapshot: Snapshot): string | undefined {
  const taint = node.spec.taints.find(({ key }) => key === CORDON.key);
  if (taint?.timeAdded) return taint.timeAdded;
  // The taint follows a cordon within moments, so a live node without it was cordoned just now.
  if (!taint && snapshot.origin === 'live') return new Date(snapshot.now).toISOString();
  const event = eventsOf(node, snapshot).find(({ reason }) => reason === 'NodeNotSchedulable');
  return event && new Date(lastSeen(event)).toISOString();
}

const AFTER_CORDON = [machineDeletion, machineConfig, rancherUpgrade, kured];

/** Undefined when the node is neither cordoned nor being drained. */
export function drainOf(node: Node, snapshot: Snapshot): Drain | undefined {
  const byTaint = karpenter(node, snapshot) ?? clusterAutoscaler(node, snapshot);
  if (byTaint || !node.spec.unschedulable) return byTaint;
  if (isLeftByMachine(node, snapshot)) return undefined;
  for (const recognise of AFTER_CORDON) {
    const drain = recognise(node, snapshot);
    if (drain) return drain;
  }
  return { since: cordonedAt(node, snapshot) };
}
