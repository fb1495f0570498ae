import { namesOf } from '../../cluster/objects/object.ts';
import { type Claim, StorageClasses, Volumes } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { latestWarning } from '../indexes.ts';
import {
  classNameOf,
  mismatchOf,
  NO_PROVISIONER,
  spareVolumes,
  volumesByClass,
} from '../scheduling/volumes.ts';

export function lacksSpareVolume(claim: Claim, snapshot: Snapshot): Blocker | undefined {
  if (claim.spec.volumeName) return undefined;
  if (snapshot.get(StorageClasses, classNameOf(claim))?.provisioner !== NO_PROVISIONER)
    return undefined;
  const hasOne = spareVolumes(claim, snapshot).some((volume) => !mismatchOf(volume, claim));
  return hasOne ? undefined : noVolumeMatches(claim, snapshot);
}

/** Free volumes that the claim would bind to, were it not for their class. */
function ofOtherClasses(claim: Claim, snapshot: Snapshot): string[] {
  return [...snapshot.memo(volumesByClass)]
    .filter(([className]) => className !== (classNameOf(claim) ?? ''))
    .flatMap(([className, volumes]) =>
      volumes
        .filter((volume) => !mismatchOf(volume, claim))
        .map(({ metadata }) => `${metadata.name} has StorageClass "${className}"`),
    )
    .sort();
}

export function noVolumeMatches(claim: Claim, snapshot: Snapshot): Blocker {
  const className = classNameOf(claim) || null;
  const spare = spareVolumes(claim, snapshot);
  const candidates =
    spare.length > 0
      ? spare
      : snapshot.list(Volumes).filter(({ spec }) => spec.storageClassName === className);
  const ofClass = candidates.flatMap((volume) => {
    const mismatch = mismatchOf(volume, claim);
    return mismatch ? `${volume.metadata.name} ${mismatch}` : [];
  });
  const { accessModes: modes, resources } = claim.spec;
  const misses = [...ofClass.sort(), ...ofOtherClasses(claim, snapshot)];
  const facts = { className, misses, modes, size: resources.requests.storage };
  return because('no-volume-matches', facts, { root: className ?? undefined });
}

/** An empty class name asks for a hand-made volume, and an absent one for the default class. */
export function explainClassless(claim: Claim, snapshot: Snapshot): Blocker {
  const classes = snapshot.list(StorageClasses);
  const hasDefault = classes.some(
    ({ metadata }) =>
      metadata.annotations['storageclass.kubernetes.io/is-default-class'] === 'true',
  );
  if (classNameOf(claim) === '' || hasDefault || spareVolumes(claim, snapshot).length > 0)
    return noVolumeMatches(claim, snapshot);
  const facts = { classes: namesOf(classes), misses: ofOtherClasses(claim, snapshot) };
  return because('no-default-class', facts, { root: 'storage classes' });
}

export function explainNamedVolume(
  claim: Claim,
  name: string,
  snapshot: Snapshot,
): Blocker | undefined {
  const volume = snapshot.get(Volumes, name);
  const isGone = !volume && (claim.status.phase === 'Lost' || snapshot.sees(Volumes));
  const theirs = volume?.spec.storageClassName ?? '';
  const otherClass = theirs !== (classNameOf(claim) ?? '') && `has StorageClass "${theirs}"`;
  const problem =
    (isGone && 'does not exist') ||
    (volume && (mismatchOf(volume, claim) ?? otherClass)) ||
    latestWarning(claim, snapshot)?.message;
  return problem ? because('named-volume-unusable', { volume: name, problem }) : undefined;
}
