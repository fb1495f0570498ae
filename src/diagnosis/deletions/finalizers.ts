import { controllerOf, type KubeObject, refOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { Deployments, Jobs, workloadKinds } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { seesBeyond } from '../dump-scope.ts';
import { subjectOf } from '../owners.ts';
import { instancesOf, kindsToSearch, longestDeleting } from './any-kind.ts';
import { backendFacts, intoBackend, isBroken } from './backend.ts';
import { complaintAbout } from './complaint.ts';
import { resourceOf } from './conditions.ts';
import { likelyControllerOf } from './finalizer-controller.ts';
import {
  DEFINITION_CLEANUP,
  FOREGROUND,
  JOB_TRACKING,
  knownFinalizer,
} from './known-finalizers.ts';
import { via } from './via.ts';
import { deadWebhookFor, webhookNamedIn, webhooksAsked } from './webhooks.ts';

function dependentsOf(object: KubeObject, snapshot: Snapshot): KubeObject[] {
  const { metadata } = object;
  const owned = kindsToSearch([Pods, ...workloadKinds], snapshot)
    .flatMap((kind) => snapshot.list(kind, metadata.namespace))
    .filter((other) =>
      other.metadata.ownerReferences.some(({ uid }) => uid && uid === metadata.uid),
    );
  if (owned.length > 0) return owned;
  // A dump may lack the ReplicaSet between a Deployment and its pods.
  return snapshot
    .list(Pods, metadata.namespace)
    .filter(
      (pod) => pod !== object && pod.metadata.deletionTimestamp && subjectOf(pod) === refOf(object),
    );
}

/** Two of Kubernetes' own finalizers only wait for other objects to go. */
function waitForOthers(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  const { name, finalizers } = object.metadata;
  const others = [
    ...(finalizers.includes(FOREGROUND) ? dependentsOf(object, snapshot) : []),
    ...(finalizers.includes(DEFINITION_CLEANUP) ? instancesOf(name, undefined, snapshot) : []),
  ];
  const next = longestDeleting(others);
  if (next) {
    const reason = because('dependents-remain', { count: others.length, of: next.kind });
    return waitingOn(next, { reason });
  }
  const mayWaitForPods =
    finalizers.every((finalizer) => finalizer === FOREGROUND) &&
    workloadKinds.some(({ kind }) => kind === object.kind) &&
    !snapshot.sees(Pods);
  return mayWaitForPods ? because('dependents-unread') : undefined;
}

/** The Job controller is known to lose track of the pods of a Job that was deleted. */
function goneJobOf(object: KubeObject, snapshot: Snapshot): string | undefined {
  const owner = controllerOf(object);
  if (owner?.kind !== 'Job' || !snapshot.sees(Jobs)) return undefined;
  return snapshot.get(Jobs, owner.name, object.metadata.namespace) ? undefined : owner.name;
}

/** Crossplane and many operators leave an object with such an annotation alone, deleted or not. */
function pauseOf({ metadata: { annotations } }: KubeObject): string | undefined {
  return Object.keys(annotations).find(
    (key) => /\/(paused|pause-reconcil\w+)$/.test(key) && annotations[key] !== 'false',
  );
}

/** An object of any kind that is being deleted stays for as long as it has a finalizer. */
export function explainFinalizers(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  const { deletionTimestamp: since, finalizers } = object.metadata;
  // Kubernetes' own finalizers seldom stick, so any other is the likelier cause.
  const finalizer = finalizers.find((name) => !knownFinalizer(name)?.remover) ?? finalizers[0];
  if (!since || !finalizer) return undefined;
  const waiting = waitForOthers(object, snapshot);
  if (waiting) return waiting;

  const message = complaintAbout(object, snapshot);
  const webhook = deadWebhookFor(object, 'UPDATE', snapshot) ?? webhookNamedIn(message, snapshot);
  if (webhook) return via(object, because('finalizer-cannot-be-removed', { finalizers }), webhook);

  const known = knownFinalizer(finalizer);
  const controller = likelyControllerOf(finalizer, object, snapshot);
  const facts = {
    ...backendFacts(controller ?? { state: 'unknown' }),
    finalizer,
    finalizers,
    resource: resourceOf(object),
    searched: snapshot.sees(Deployments) && seesBeyond(object.metadata.namespace, snapshot),
    remover: known?.remover,
    harm: known?.harm,
    goneJob: goneJobOf(object, snapshot),
    // The Job controller only logs it when a webhook spoils or refuses its update.
    suspects: finalizer === JOB_TRACKING ? webhooksAsked(object, 'UPDATE', snapshot) : [],
    paused: pauseOf(object),
    message: gist(message),
  };
  if (controller && isBroken(controller)) {
    return intoBackend(
      controller,
      because('finalizer-controller-down', facts, { root: finalizer }),
    );
  }
  const isAtWork = known?.isSlow && !message && !facts.paused;
  return because(isAtWork ? 'cloud-deletion-slow' : 'finalizer-held', facts, {
    root: finalizer,
    since,
  });
}
