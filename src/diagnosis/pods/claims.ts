import { type Event, Events } from '../../cluster/objects/event.ts';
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
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { suggest } from '../../text/suggest.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { claimNamesOf, usersOf } from '../deletions/claim-users.ts';
import { eventsOf, lastSeen } from '../indexes.ts';
import { classNameOf, mismatchOf, NO_PROVISIONER, spareVolumes } from '../scheduling/volumes.ts';
import { afterHolder } from './room-coming.ts';
import {
  explainClassless,
  explainNamedVolume,
  lacksSpareVolume,
  noVolumeMatches,
} from './static-volumes.ts';
import { stoppedDriverOf } from './volume-driver.ts';

/** The scheduler sets this once it has chosen a node for a claim that waits for its pod. */
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';
/** A volume that takes longer to make than one call may last is reported as a failure meanwhile. */
const STILL_AT_WORK = /code = (?:DeadlineExceeded|Aborted)/;
/** A provisioner tries again at least every 5 minutes, so an error older than this is over. */
const REPEATS_WITHIN_MS = 15 * MINUTE;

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

/** The Multi-Attach event is sent once and expires, and a dump may lack the attachments. */
export function explainClaimHeldElsewhere(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const node = pod.spec.nodeName;
  for (const name of claimNamesOf(pod)) {
    const claim = snapshot.get(Claims, name, pod.metadata.namespace);
    if (claim?.spec.accessModes.join() !== 'ReadWriteOnce') continue;
    const holder = usersOf(claim.metadata, snapshot).find(
      ({ spec, status }) => status.phase === 'Running' && spec.nodeName !== node,
    );
    if (!holder) continue;
    const volume = claim.spec.volumeName;
    const facts = { node, volume, holder: `${holder.metadata.name} on ${holder.spec.nodeName}` };
    return afterHolder(pod, holder, because('multi-attach-reported', facts, { root: volume }));
  }
  return undefined;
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
  const failure = provisioningFailureIn(events);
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
    const cause = STILL_AT_WORK.test(failure) ? 'provisioning-slow' : 'provisioning-failed';
    return because(cause, told, { root: className });
  }
  if (!provisioner) return undefined;
  // A claim can be far older than the pod that set its provisioning off.
  const asked = events.find(({ reason }) => reason === 'ExternalProvisioning');
  const since = asked?.firstTimestamp;
  const started = snapshot.sees(Events)
    ? events.some(({ reason }) => reason === 'Provisioning')
    : undefined;
  const reason = because('provisioner-silent', { ...facts, started }, { root: provisioner, since });
  const driver = stoppedDriverOf(provisioner, snapshot);
  return driver ? waitingOn(driver, { reason }) : reason;
}

/** `Aborted` says only that an earlier call is still open, and alternates with that call's error. */
function provisioningFailureIn(events: readonly Event[]): string | undefined {
  const failures = events.filter(({ reason }) => reason === 'ProvisioningFailed');
  const [newest] = failures;
  if (!newest) return undefined;
  const telling = failures.find(
    (event) =>
      !event.message?.includes('code = Aborted') &&
      lastSeen(newest) - lastSeen(event) < REPEATS_WITHIN_MS,
  );
  return (telling ?? newest).message;
}

function awaitsPod(claim: Claim, storageClass: StorageClass | undefined): boolean {
  return (
    storageClass?.volumeBindingMode === 'WaitForFirstConsumer' &&
    !(SELECTED_NODE in claim.metadata.annotations)
  );
}
