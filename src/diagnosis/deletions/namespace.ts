import type { Namespace } from '../../cluster/objects/namespace.ts';
import { conditionOf, type KubeObject, namesOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { type ApiService, ApiServices } from '../../cluster/objects/service.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { instancesOf, kindsToSearch, longestDeleting } from './any-kind.ts';
import { isUnavailable } from './api-service.ts';
import { isPastDeadline } from './dead-node.ts';
import { explainFinalizers } from './finalizers.ts';
import { knownFinalizer } from './known-finalizers.ts';
import { via } from './via.ts';
import { deadWebhookFor, webhookNamedIn } from './webhooks.ts';

/** The namespace controller's conditions are all bad when True. */
function complaint(namespace: Namespace, type: string): string | undefined {
  const condition = conditionOf(namespace, type);
  return condition?.status === 'True' ? (condition.message ?? type) : undefined;
}

/** The names in "pods. has 2 resource instances" or "a.io/b in 1 resource instances". */
function countedIn(message = ''): string[] {
  return [...message.matchAll(/ (\S+) (?:has|in) \d+ resource instances/g)].map(
    ([, name = '']) => name,
  );
}

/** The controller lists a namespace's kinds only if every aggregated API answers. */
function deadApis(namespace: Namespace, snapshot: Snapshot): ApiService[] {
  const discovery = conditionOf(namespace, 'NamespaceDeletionDiscoveryFailure');
  if (discovery?.status === 'False') return [];
  const dead = snapshot.list(ApiServices).filter(isUnavailable);
  // The APIService v1.example.com appears in the message as example.com/v1.
  const named = dead.filter(({ metadata }) =>
    discovery?.message?.includes(metadata.name.replace(/^([^.]*)\.(.*)/, ' $2/$1')),
  );
  return (named.length > 0 ? named : dead).sort((a, b) =>
    a.metadata.name < b.metadata.name ? -1 : 1,
  );
}

function remainsOf({ metadata }: Namespace, resources: string[], snapshot: Snapshot): KubeObject[] {
  const named = resources.flatMap((resource) => instancesOf(resource, metadata.name, snapshot));
  if (named.length > 0) return named;
  return kindsToSearch([], snapshot)
    .flatMap((kind) => snapshot.list(kind, metadata.name))
    .filter((object) => object.metadata.deletionTimestamp);
}

/** The rest goes only after the pods, and claims and the like wait for something else in turn. */
function likeliest(remains: readonly KubeObject[], snapshot: Snapshot): KubeObject | undefined {
  const deleting = remains.filter(({ metadata }) => metadata.deletionTimestamp);
  const pods = deleting.filter(({ kind }) => kind === 'Pod');
  const foreign = deleting.filter(
    (object) =>
      isPastDeadline(object, snapshot) &&
      object.metadata.finalizers.some((name) => !knownFinalizer(name)?.remover),
  );
  return (
    longestDeleting(pods.filter((pod) => isPastDeadline(pod, snapshot))) ??
    longestDeleting(foreign) ??
    longestDeleting(pods) ??
    longestDeleting(deleting)
  );
}

/** The controller counts it as a failure when deleted objects have not gone. */
const STILL_THERE = /, 1 remaining: unexpected items still remain/;

/** What the conditions alone can tell, when the objects that they name cannot be read. */
function byConditions(namespace: Namespace, facts: Facts, snapshot: Snapshot): Blocker {
  const failure = complaint(namespace, 'NamespaceDeletionContentFailure');
  const finalizers = complaint(namespace, 'NamespaceFinalizersRemaining');
  const remaining = complaint(namespace, 'NamespaceContentRemaining');
  if (failure && !finalizers && !STILL_THERE.test(failure)) {
    const message = gist(
      failure.replace(/^Failed to delete all resource types, \d+ remaining: /, ''),
    );
    return because('namespace-content-failure', { ...facts, message });
  }
  const arePodsUnread =
    countedIn(remaining).includes('pods.') &&
    snapshot.list(Pods, namespace.metadata.name).length === 0;
  if (arePodsUnread && !finalizers) return because('namespace-pods-unread');
  if (finalizers || remaining || failure) {
    return because('namespace-content-unread', facts, { root: countedIn(finalizers)[0] });
  }
  const foreign = namespace.spec.finalizers.filter((name) => name !== 'kubernetes');
  if (foreign[0])
    return because('namespace-finalizer-held', { finalizers: foreign }, { root: foreign[0] });
  return (
    explainFinalizers(namespace, snapshot) ??
    because('namespace-unattended', {}, { root: 'namespaces' })
  );
}

export function explainNamespace(namespace: Namespace, snapshot: Snapshot): Blocker | undefined {
  if (!namespace.metadata.deletionTimestamp) return undefined;
  const resources = countedIn(complaint(namespace, 'NamespaceContentRemaining'));
  const facts = {
    resources: resources.map((resource) => resource.replace(/\.$/, '')),
    finalizers: countedIn(complaint(namespace, 'NamespaceFinalizersRemaining')),
  };

  const apis = deadApis(namespace, snapshot);
  if (apis[0]) {
    const reason = because('namespace-awaits-discovery', { ...facts, apis: namesOf(apis) });
    return waitingOn(apis[0], { reason });
  }
  const webhook = webhookNamedIn(complaint(namespace, 'NamespaceDeletionContentFailure'), snapshot);
  if (webhook) return via(namespace, because('namespace-cannot-empty'), webhook);

  const remains = remainsOf(namespace, resources, snapshot);
  const next = likeliest(remains, snapshot);
  const discovery =
    complaint(namespace, 'NamespaceDeletionDiscoveryFailure') ??
    complaint(namespace, 'NamespaceDeletionGroupVersionParsingFailure');
  if (next) {
    const [finalizer] = next.metadata.finalizers;
    const alsoStuck = remains.filter(
      ({ metadata }) =>
        metadata.deletionTimestamp && metadata.finalizers.some((name) => name === finalizer),
    );
    const others = facts.finalizers.filter((name) => !next.metadata.finalizers.includes(name));
    const told = { ...facts, count: remains.length, discovery, others };
    return waitingOn(next, { reason: because('namespace-not-empty', told, { alsoStuck }) });
  }
  const guard = remains[0] && deadWebhookFor(remains[0], 'DELETE', snapshot);
  if (guard) return via(namespace, because('namespace-cannot-empty'), guard);
  if (discovery) {
    const message = discovery.replace(/^.*list of server APIs: /, '');
    return because('namespace-discovery-failed', { message }, { root: message.split(':')[0] });
  }
  return byConditions(namespace, { ...facts, undeleted: namesOf(remains) }, snapshot);
}
