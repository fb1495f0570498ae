import { Nodes } from '../../cluster/objects/node.ts';
import { namesOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import { type Attachment, Attachments, Claims, Volumes } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { eventsOf, groupBy } from '../indexes.ts';
import { backendFacts, intoBackend, isBroken } from './backend.ts';
import { claimNamesOf, usersOf } from './claim-users.ts';
import { isDown, waitingOnDeadNode } from './dead-node.ts';
import { likelyDriverOf } from './finalizer-controller.ts';

function byNode(snapshot: Snapshot): Map<string | undefined, Attachment[]> {
  return groupBy(snapshot.list(Attachments), ({ spec }) => spec.nodeName);
}

function byVolume(snapshot: Snapshot): Map<string | undefined, Attachment[]> {
  return groupBy(snapshot.list(Attachments), ({ spec }) => spec.source.persistentVolumeName);
}

export function attachmentsOn(nodeName: string, snapshot: Snapshot): readonly Attachment[] {
  return snapshot.memo(byNode).get(nodeName) ?? [];
}

export function attachmentsOf(volumeName: string, snapshot: Snapshot): readonly Attachment[] {
  return snapshot.memo(byVolume).get(volumeName) ?? [];
}

function factsOf({ spec }: Attachment): Facts {
  const volume = spec.source.persistentVolumeName ?? 'an inline volume';
  return { volume, node: spec.nodeName, driver: spec.attacher };
}

/** The unfinished pods that mount an attachment's volume on its node. */
function mountersOf({ spec }: Attachment, snapshot: Snapshot): Pod[] {
  const name = spec.source.persistentVolumeName;
  const claim =
    snapshot.get(Volumes, name)?.spec.claimRef ??
    snapshot.list(Claims).find((each) => name && each.spec.volumeName === name)?.metadata;
  return usersOf(claim, snapshot).filter(
    (pod) => pod.spec.nodeName === spec.nodeName && !isFinished(pod),
  );
}

/** One CSI controller that is down stops every detach and deletion of its volumes. */
export function explainDownDriver(
  driver: string | undefined,
  snapshot: Snapshot,
): Blocker | undefined {
  const controller = likelyDriverOf(driver, snapshot);
  if (!controller || !isBroken(controller)) return undefined;
  const facts = { ...backendFacts(controller), driver };
  return intoBackend(controller, because('csi-controller-down', facts, { root: driver }));
}

/** Why a volume has not left a node, for whoever needs it to. There is always an answer. */
export function explainStillAttached(attachment: Attachment, snapshot: Snapshot): Blocker {
  const { metadata, spec, status } = attachment;
  const node = snapshot.get(Nodes, spec.nodeName);
  const facts = { ...factsOf(attachment), nodeGone: !node && snapshot.sees(Nodes) };
  const root = `${spec.attacher}/${spec.nodeName}`;
  const since = metadata.deletionTimestamp;
  if (status.detachError) {
    const message = gist(status.detachError.message);
    return because('detach-failing', { ...facts, message }, { root });
  }
  // The attach-detach controller asks for a detach by deleting the attachment.
  if (since) {
    return (
      explainDownDriver(spec.attacher, snapshot) ??
      because('detach-unanswered', facts, { root: spec.attacher, since })
    );
  }

  const reason = because('volume-still-attached', facts);
  if (node && isDown(node)) return waitingOnDeadNode(node, { reason });

  const mounters = mountersOf(attachment, snapshot);
  const running = mounters.filter((pod) => !pod.metadata.deletionTimestamp);
  if (running.length > 0) return because('volume-in-use', { ...facts, pods: namesOf(running) });
  if (mounters[0]) return waitingOn(mounters[0], { reason });

  const handle = snapshot.get(Volumes, spec.source.persistentVolumeName)?.spec.csi?.volumeHandle;
  const mounted = node?.status.volumesInUse.some((name) => name.endsWith(`^${handle}`));
  return because('detach-not-requested', { ...facts, mounted }, { root });
}

/** An attachment that serves a running pod is not waiting for anything. */
export function explainAttachment(attachment: Attachment, snapshot: Snapshot): Blocker | undefined {
  const { metadata, spec, status } = attachment;
  if (metadata.deletionTimestamp || status.attached) {
    const blocker = explainStillAttached(attachment, snapshot);
    return blocker.cause === 'volume-in-use' ? undefined : blocker;
  }
  if (!status.attachError) return undefined;
  return (
    heldElsewhere(spec.source.persistentVolumeName, spec.nodeName, snapshot) ??
    because('attach-failing', { ...factsOf(attachment), message: gist(status.attachError.message) })
  );
}

const SHARED_MODES = new Set(['ReadWriteMany', 'ReadOnlyMany']);

function heldElsewhere(
  volume: string | undefined,
  node: string | undefined,
  snapshot: Snapshot,
  claimedModes: readonly string[] = [],
): Blocker | undefined {
  if (volume === undefined) return undefined;
  const modes = snapshot.get(Volumes, volume)?.spec.accessModes ?? claimedModes;
  if (modes.length === 0 || modes.some((mode) => SHARED_MODES.has(mode))) return undefined;
  const attached = attachmentsOf(volume, snapshot).filter(({ status }) => status.attached);
  const [other] = attached;
  if (!other || attached.some(({ spec }) => spec.nodeName === node)) return undefined;
  const reason = because('volume-attached-elsewhere', { volume, node });
  return waitingOn(other, { reason, explain: explainStillAttached });
}

/** Older kubelets mount no deleted claim. Newer ones do, while its protection finalizer lasts. */
function isRefusedDeletedClaim(pod: Pod, snapshot: Snapshot): boolean {
  return eventsOf(pod, snapshot).some(({ message }) => message?.includes('PVC is being deleted'));
}

/** A scheduled pod whose claim was deleted, or whose volume has not left its last node or will not attach. */
export function explainVolumeWait(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const { nodeName } = pod.spec;
  if (nodeName === undefined || pod.status.phase !== 'Pending') return undefined;
  for (const name of claimNamesOf(pod)) {
    const claim = snapshot.get(Claims, name, pod.metadata.namespace);
    const volume = claim?.spec.volumeName;
    if (!claim || volume === undefined) continue;
    if (claim.metadata.deletionTimestamp && isRefusedDeletedClaim(pod, snapshot)) {
      return waitingOn(claim, { reason: because('claim-deleted-before-mount') });
    }
    const held = heldElsewhere(volume, nodeName, snapshot, claim.spec.accessModes);
    if (held) return held;
    const failing = attachmentsOf(volume, snapshot).find(
      ({ spec, status }) => spec.nodeName === nodeName && !status.attached && status.attachError,
    );
    if (failing) return waitingOn(failing);
  }
  return undefined;
}
