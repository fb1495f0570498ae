import { namesOf } from '../../cluster/objects/object.ts';
import { isFinished, Pods } from '../../cluster/objects/pod.ts';
import { type Claim, Claims, type Volume, VolumeSnapshots } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { latestWarning } from '../indexes.ts';
import { workloadNameOf } from '../owners.ts';
import { longestDeleting } from './any-kind.ts';
import { attachmentsOf, explainDownDriver, explainStillAttached } from './attachments.ts';
import { usersOf } from './claim-users.ts';
import { explainFinalizers } from './finalizers.ts';
import { CLAIM_PROTECTION, SNAPSHOT_PROTECTION } from './known-finalizers.ts';

/** The source of a volume snapshot is kept until the snapshot is ready. */
function heldBySnapshot({ metadata }: Claim, snapshot: Snapshot): Blocker | undefined {
  if (!metadata.finalizers.includes(SNAPSHOT_PROTECTION)) return undefined;
  const unready = snapshot
    .list(VolumeSnapshots, metadata.namespace)
    .filter(
      ({ spec, status }) =>
        spec.source.persistentVolumeClaimName === metadata.name && !status.readyToUse,
    );
  if (unready.length === 0) return undefined;
  const message = gist(unready.map(({ status }) => status.error?.message).find(Boolean));
  const facts = { snapshots: namesOf(unready), message };
  return because(message ? 'claim-snapshot-failing' : 'claim-awaits-snapshot', facts);
}

/** A deleted claim stays for as long as any scheduled pod names it. */
export function explainDeletedClaim(claim: Claim, snapshot: Snapshot): Blocker | undefined {
  const { deletionTimestamp, finalizers } = claim.metadata;
  if (!deletionTimestamp) return undefined;
  if (!finalizers.includes(CLAIM_PROTECTION)) {
    return heldBySnapshot(claim, snapshot) ?? explainFinalizers(claim, snapshot);
  }

  const users = usersOf(claim.metadata, snapshot);
  const staying = users.filter((pod) => !pod.metadata.deletionTimestamp);
  const running = staying.filter((pod) => !isFinished(pod));
  if (running[0]) {
    const { kind, name } = workloadNameOf(running[0]);
    return because('claim-in-use', { pods: namesOf(running), user: `${kind} ${name}` });
  }
  if (staying[0]) {
    return because('claim-held-by-finished-pod', { pods: namesOf(staying) });
  }
  const leaving = longestDeleting(users);
  if (leaving) return waitingOn(leaving, { reason: because('claim-awaits-pod') });
  return snapshot.sees(Pods) ? explainFinalizers(claim, snapshot) : because('claim-users-unknown');
}

/** The claim that a volume is bound to, and no later one of the same name. */
export function claimOf({ spec: { claimRef } }: Volume, snapshot: Snapshot): Claim | undefined {
  const claim = snapshot.get(Claims, claimRef?.name, claimRef?.namespace);
  return claimRef?.uid && claim?.metadata.uid !== claimRef.uid ? undefined : claim;
}

/** Its claim is gone, and its provisioner should delete the disk and then the volume. */
export function awaitsReclaim({ spec, status }: Volume): boolean {
  const isReleased = status.phase === 'Released' || status.phase === 'Failed';
  return isReleased && spec.persistentVolumeReclaimPolicy === 'Delete';
}

function notReclaimed(volume: Volume, snapshot: Snapshot): Blocker {
  const driver = volume.spec.csi?.driver;
  const message = gist(latestWarning(volume, snapshot)?.message ?? volume.status.message);
  return because('volume-not-reclaimed', { driver, message }, { root: driver });
}

/** A deleted volume waits for its claim to go, then for its detach, then for its provisioner. */
export function explainDeletedVolume(volume: Volume, snapshot: Snapshot): Blocker | undefined {
  const { metadata, spec, status } = volume;
  if (!metadata.deletionTimestamp && !awaitsReclaim(volume)) return undefined;

  const claim = claimOf(volume, snapshot);
  if (claim || status.phase === 'Bound') {
    const reason = because('volume-still-bound', {
      claim: spec.claimRef?.name,
      claimNs: spec.claimRef?.namespace,
      policy: spec.persistentVolumeReclaimPolicy,
    });
    return claim?.metadata.deletionTimestamp ? waitingOn(claim, { reason }) : reason;
  }
  const [attachment] = attachmentsOf(metadata.name, snapshot);
  if (attachment) return waitingOn(attachment, { explain: explainStillAttached });
  const downDriver = awaitsReclaim(volume)
    ? explainDownDriver(spec.csi?.driver, snapshot)
    : undefined;
  return downDriver ?? explainFinalizers(volume, snapshot) ?? notReclaimed(volume, snapshot);
}
