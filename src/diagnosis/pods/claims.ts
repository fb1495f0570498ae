import { Events } from '../../cluster/objects/event.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { namesOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import {
  type Claim,
  Claims,
  type StorageClass,
  StorageClasses,
  Volumes,
} from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { suggest } from '../../text/suggest.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { claimNamesOf } from '../deletions/claim-users.ts';
import { eventsOf, latestWarning } from '../indexes.ts';
import {
  classNameOf,
  mismatchOf,
  NO_PROVISIONER,
  spareVolumes,
  volumesByClass,
} from '../scheduling/volumes.ts';

/** The scheduler sets this once it has chosen a node for a claim that waits for its pod. */
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';

/** The first of a pod's claims that is missing, going or unable to bind. */
export function blockedByClaim(pod: Pod, said: string, snapshot: Snapshot): Blocker | undefined {
  const { namespace } = pod.metadata;
  for (const name of claimNamesOf(pod)) {
    const claim = snapshot.get(Claims, name, namespace);
    const root = `${namespace}/${name}`;
    if (!claim) {
      // A dump that has some claims need not have them all.
      const isKnown = snapshot.origin === 'live' && snapshot.sees(Claims);
      if (!isKnown && !said.includes(`"${name}" not found`)) continue;
      const meant = suggest(name, namesOf(snapshot.list(Claims, namespace)));
      return because('claim-missing', { claim: name, meant }, { root });
    }
    if (claim.metadata.deletionTimestamp) {
      return waitingOn(claim, { reason: because('claim-going', { claim: name }, { root }) });
    }
    // With volumes out of sight, only the scheduler can tell that none is spare.
    const mayLack = snapshot.sees(Volumes) || said.includes('persistent volumes to bind');
    if ((mayLack ? explainWantedClaim : explainUnboundClaim)(claim, snapshot)) {
      return waitingOn(claim, { explain: explainWantedClaim });
    }
    if (
      claim.status.phase === 'Pending' &&
      said.includes('unbound immediate') &&
      !snapshot.sees(StorageClasses)
    ) {
      const facts = { claim: name, className: classNameOf(claim) };
      return waitingOn(claim, { reason: because('claim-not-bound', facts, { root }) });
    }
  }
  return undefined;
}

/** Only the scheduler sets off a claim that waits for its pod, and `nodeName` goes around it. */
export function explainBypassedClaim(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const name = claimNamesOf(pod).find((one) => {
    const claim = snapshot.get(Claims, one, pod.metadata.namespace);
    const isUnbound = claim?.status.phase === 'Pending' && !claim.spec.volumeName;
    return isUnbound && awaitsPod(claim, snapshot.get(StorageClasses, classNameOf(claim)));
  });
  return name ? because('scheduler-bypassed', { claim: name }) : undefined;
}

function explainWantedClaim(claim: Claim, snapshot: Snapshot): Blocker | undefined {
  return explainUnboundClaim(claim, snapshot) ?? lacksSpareVolume(claim, snapshot);
}

/** Undefined for a claim that is bound, or that only waits for a pod to use it. */
export function explainUnboundClaim(claim: Claim, snapshot: Snapshot): Blocker | undefined {
  const { metadata, spec, status } = claim;
  if (status.phase === 'Bound' || metadata.deletionTimestamp) return undefined;
  if (spec.volumeName) return explainNamedVolume(claim, spec.volumeName, snapshot);

  const className = classNameOf(claim);
  if (!className) return explainClassless(claim, snapshot);
  const storageClass = snapshot.get(StorageClasses, className);
  const events = eventsOf(claim, snapshot);
  const failure = events.find(({ reason }) => reason === 'ProvisioningFailed')?.message;
  // A class may name an in-tree plugin whose work has moved to a CSI driver. The claim names that.
  const provisioner = metadata.annotations[PROVISIONER] ?? storageClass?.provisioner;

  // Hand-made volumes bind by the name of a class, which need not exist.
  const spare = storageClass ? [] : spareVolumes(claim, snapshot);
  if (spare.length > 0 && !provisioner && spare.every((volume) => mismatchOf(volume, claim)))
    return noVolumeMatches(claim, snapshot);
  if (
    !storageClass &&
    (snapshot.sees(StorageClasses) || failure?.includes(`"${className}" not found`))
  ) {
    const classes = namesOf(snapshot.list(StorageClasses));
    const facts = { className, classes, meant: suggest(className, classes) };
    return because('storage-class-missing', facts, { root: className });
  }
  if (awaitsPod(claim, storageClass)) return undefined;
  if (provisioner === NO_PROVISIONER) return noVolumeMatches(claim, snapshot);

  const node = metadata.annotations[SELECTED_NODE];
  if (node && snapshot.sees(Nodes) && !snapshot.get(Nodes, node))
    return because('selected-node-gone', { node });

  const facts = { className, provisioner };
  if (failure) {
    const said = gist(failure.replace(/^failed to provision volume with StorageClass \S+ /, ''));
    const told = { ...facts, modes: spec.accessModes, failure: said };
    return because('provisioning-failed', told, { root: className });
  }
  if (!provisioner) return undefined;
  // A claim can be far older than the pod that set its provisioning off.
  const asked = events.find(({ reason }) => reason === 'ExternalProvisioning');
  const since = asked?.firstTimestamp;
  const started = snapshot.sees(Events)
    ? events.some(({ reason }) => reason === 'Provisioning')
    : undefined;
  return because('provisioner-silent', { ...facts, started }, { root: provisioner, since });
}

function awaitsPod(claim: Claim, storageClass: StorageClass | undefined): boolean {
  return (
    storageClass?.volumeBindingMode === 'WaitForFirstConsumer' &&
    !(SELECTED_NODE in claim.metadata.annotations)
  );
}

function lacksSpareVolume(claim: Claim, snapshot: Snapshot): Blocker | undefined {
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

function noVolumeMatches(claim: Claim, snapshot: Snapshot): Blocker {
  const className = classNameOf(claim) || null;
  const ofClass = spareVolumes(claim, snapshot).flatMap((volume) => {
    const mismatch = mismatchOf(volume, claim);
    return mismatch ? `${volume.metadata.name} ${mismatch}` : [];
  });
  const { accessModes: modes, resources } = claim.spec;
  const misses = [...ofClass.sort(), ...ofOtherClasses(claim, snapshot)];
  const facts = { className, misses, modes, size: resources.requests.storage };
  return because('no-volume-matches', facts, { root: className ?? undefined });
}

/** An empty class name asks for a hand-made volume, and an absent one for the default class. */
function explainClassless(claim: Claim, snapshot: Snapshot): Blocker {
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

function explainNamedVolume(claim: Claim, name: string, snapshot: Snapshot): Blocker | undefined {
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
