import type { Pod } from '../../cluster/objects/pod.ts';
import { Claims } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Refusal, refuse } from '../remedy.ts';

/** Refuses to delete a pod that a claim would follow. An ephemeral volume's is meant to. */
export function refusalForClaims(pod: Pod, snapshot: Snapshot): Refusal | undefined {
  const { namespace, uid } = pod.metadata;
  const names = pod.spec.volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  for (const name of names) {
    const { metadata } = snapshot.get(Claims, name, namespace) ?? {};
    if (metadata?.deletionTimestamp)
      return refuse(
        `Claim ${name} is being deleted, and its data may go with the last pod that uses it.`,
      );
    // This is how a StatefulSet with `whenScaled: Delete` disposes of a claim.
    if (metadata?.ownerReferences.some((owner) => owner.kind === 'Pod' && owner.uid === uid))
      return refuse(`Claim ${name} belongs to the pod, and would be deleted with it.`);
  }
  return snapshot.origin === 'live' && names.length > 0 && !snapshot.sees(Claims)
    ? refuse('Claims cannot be read, so whether its data would be kept is unknown.')
    : undefined;
}
