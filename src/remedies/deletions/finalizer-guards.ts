import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf, isTrue, type KubeObject, namesOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { Attachments, Claims, Volumes } from '../../cluster/objects/storage.ts';
import { Deployments, Jobs, StatefulSets } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { attachmentsOf } from '../../diagnosis/deletions/attachments.ts';
import { usersOf } from '../../diagnosis/deletions/claim-users.ts';
import { isUnreachable } from '../../diagnosis/deletions/dead-node.ts';
import { likelyControllerOf } from '../../diagnosis/deletions/finalizer-controller.ts';
import {
  CLAIM_PROTECTION,
  isMachinery,
  JOB_TRACKING,
  knownFinalizer,
  VOLUME_PROTECTION,
} from '../../diagnosis/deletions/known-finalizers.ts';
import { claimOf } from '../../diagnosis/deletions/storage.ts';
import { podsToEvict } from '../../diagnosis/drains/remaining.ts';
import { lastSeen, latestWarning } from '../../diagnosis/indexes.ts';
import { MINUTE } from '../../text/duration.ts';
import { listed } from '../../text/phrases.ts';

type Guard = (object: KubeObject, snapshot: Snapshot) => string | undefined;

const claimInUse: Guard = ({ metadata }, snapshot) => {
  if (!snapshot.sees(Pods))
    return 'Pods cannot be read, so whether the claim is in use is unknown.';
  const users = usersOf(metadata, snapshot);
  return users.length > 0 ? `The claim is still held by ${listed(namesOf(users))}.` : undefined;
};

const volumeInUse: Guard = ({ metadata: { name } }, snapshot) => {
  const volume = snapshot.get(Volumes, name);
  if (!volume || !snapshot.sees(Claims) || !snapshot.sees(Attachments)) {
    return 'Claims or attachments cannot be read, so whether the volume is in use is unknown.';
  }
  const isInUse =
    volume.status.phase === 'Bound' ||
    claimOf(volume, snapshot) ||
    attachmentsOf(name, snapshot)[0];
  return isInUse ? 'The volume is still bound or attached.' : undefined;
};

const jobStillCounts: Guard = (pod, snapshot) => {
  const owner = controllerOf(pod);
  if (!owner) return undefined;
  if (!snapshot.sees(Jobs))
    return 'Jobs cannot be read, so whether one still counts this pod is unknown.';
  const job = snapshot.get(Jobs, owner.name, pod.metadata.namespace);
  const isActive =
    job && job.metadata.uid === owner.uid && !isTrue(job, 'Complete') && !isTrue(job, 'Failed');
  return isActive
    ? `Job ${owner.name} has yet to count this pod, and could run its work again.`
    : undefined;
};

/** Kubernetes force-deletes the pods of a Node that has gone, whatever their budgets say. */
const nodeInUse: Guard = ({ kind, metadata: { name } }, snapshot) => {
  const node = kind === Nodes.kind ? snapshot.get(Nodes, name) : undefined;
  const pods = node && !isUnreachable(node) ? podsToEvict(node, snapshot) : [];
  return pods.length > 0
    ? `The kubelet of ${name} still reports, and ${listed(namesOf(pods))} would be deleted without a drain.`
    : undefined;
};

/** Kubernetes' own finalizers that may go once what they wait for is known to be over. */
const WHILE_NEEDED = new Map([
  [CLAIM_PROTECTION, claimInUse],
  [VOLUME_PROTECTION, volumeInUse],
  [JOB_TRACKING, jobStillCounts],
]);

/** Why a finalizer must stay on an object. */
export function whyKept(
  finalizer: string,
  object: KubeObject,
  snapshot: Snapshot,
): string | undefined {
  if (object.kind === 'Namespace') {
    return "A namespace's own finalizers are never cleared: whatever they guard would be stranded.";
  }
  const harm = knownFinalizer(finalizer)?.harm;
  if (harm) return `Removing ${finalizer} by hand would ${harm}.`;
  if (isMachinery(object)) {
    return `${object.kind} ${object.metadata.name} is part of a machine's life cycle, and its controller must finish the deletion.`;
  }
  const guard = WHILE_NEEDED.get(finalizer);
  if (guard) return guard(object, snapshot);
  const inUse = nodeInUse(object, snapshot);
  if (inUse) return inUse;

  const canSee = [Deployments, StatefulSets, Pods].every((kind) => snapshot.sees(kind));
  if (snapshot.origin === 'live' && !canSee) {
    return 'Workloads cannot be read, so whether its controller is still at work is unknown.';
  }
  const controller = likelyControllerOf(finalizer, object, snapshot);
  if (controller?.state === 'up') {
    return `Its likely controller, ${controller.workload?.metadata.name}, is running and may be holding it on purpose. Read its log.`;
  }
  return !controller && isBeingRetried(object, snapshot)
    ? 'A controller still reports errors on it, so it is running and has not finished its clean-up.'
    : undefined;
}

/** controller-runtime retries a failure at least every 1000 seconds. */
const LONGEST_RETRY = 20 * MINUTE;

/** A controller that no name gives away still shows itself by its warnings. */
function isBeingRetried(object: KubeObject, snapshot: Snapshot): boolean {
  // The warnings on these come from kubelets.
  if (object.kind === 'Pod' || object.kind === 'Node') return false;
  const warning = latestWarning(object, snapshot);
  return warning !== undefined && snapshot.now - lastSeen(warning) < LONGEST_RETRY;
}
