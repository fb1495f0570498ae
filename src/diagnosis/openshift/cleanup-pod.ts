import { CONTROL_PLANE_LABEL, MASTER_LABEL, type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isReady, namesOf } from '../../cluster/objects/object.ts';
import { type ClusterVersion, ClusterVersions } from '../../cluster/objects/openshift.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { via } from '../deletions/via.ts';
import { nodesThatFit } from '../scheduling/fit.ts';
import { MACHINE_CONFIG_NAMESPACE } from './slow-pods.ts';

const CLEANUP_JOB = 'machine-config-nodes-crd-cleanup';
const OUTDATED_CRD = 'machineconfignodes.machineconfiguration.openshift.io';

function failsOnOutdatedCrd(version: ClusterVersion): boolean {
  const { status, reason, message = '' } = conditionOf(version, 'Failing') ?? {};
  // The reason alone stands for any object that the API server rejects.
  return (
    status === 'True' && reason === 'UpdatePayloadResourceInvalid' && message.includes(OUTDATED_CRD)
  );
}

/** 4.19 cannot update one CRD until a cleanup job has deleted its alpha version. */
export function blockedByCleanupPod(
  version: ClusterVersion,
  snapshot: Snapshot,
): Blocker | undefined {
  if (!failsOnOutdatedCrd(version)) return undefined;
  const pods = snapshot.list(Pods, MACHINE_CONFIG_NAMESPACE);
  // The namespace always has pods, so they were not read. The masters then tell enough.
  if (pods.length === 0) {
    const masters = unlabelledMasters(snapshot);
    if (masters.length === 0 || masters.length < mastersOf(snapshot).length) return undefined;
    return via(version, because('cleanup-pod-unread'), lackOfLabel(masters, snapshot));
  }
  const pod = pods.find(
    ({ metadata, status }) => metadata.name.startsWith(CLEANUP_JOB) && status.phase === 'Pending',
  );
  return (
    pod && waitingOn(pod, { reason: because('cleanup-pod-pending', { pod: pod.metadata.name }) })
  );
}

export function mastersOf(snapshot: Snapshot): Node[] {
  return snapshot.list(Nodes).filter((node) => MASTER_LABEL in node.metadata.labels);
}

export function unlabelledMasters(snapshot: Snapshot): Node[] {
  return mastersOf(snapshot).filter((node) => !(CONTROL_PLANE_LABEL in node.metadata.labels));
}

/** Clusters installed before 4.12 never gave their masters the control-plane label. */
export function explainCleanupPod(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const { name, namespace } = pod.metadata;
  if (namespace !== MACHINE_CONFIG_NAMESPACE || !name.startsWith(CLEANUP_JOB)) return undefined;
  if (pod.spec.nodeName || pod.spec.nodeSelector[CONTROL_PLANE_LABEL] !== '') return undefined;
  if (!snapshot.list(ClusterVersions).some(failsOnOutdatedCrd)) return undefined;

  // A master that was replaced since has the label, which helps only if it can take the pod.
  const masters = unlabelledMasters(snapshot);
  if (masters.length === 0 || nodesThatFit(pod, snapshot).length > 0) return undefined;
  return lackOfLabel(masters, snapshot);
}

function lackOfLabel(masters: Node[], snapshot: Snapshot): Blocker {
  return because('masters-lack-control-plane-label', {
    masters: namesOf(masters),
    total: mastersOf(snapshot).length,
    ready: masters.filter(isReady).length,
  });
}
