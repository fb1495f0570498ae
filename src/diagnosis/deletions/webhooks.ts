import { Namespaces } from '../../cluster/objects/namespace.ts';
import { groupOf, type KubeObject, refOf } from '../../cluster/objects/object.ts';
import {
  type ServiceReference,
  type Webhook,
  type WebhookConfiguration,
  webhookKinds,
} from '../../cluster/objects/service.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { selects } from '../selectors.ts';
import { type Backend, backendFacts, backendOfService, intoBackend, isBroken } from './backend.ts';

/** A kubelet's last word on a pod is a DELETE; the removal of a finalizer is an UPDATE. */
type Operation = 'UPDATE' | 'DELETE' | 'EVICT';

interface Hook {
  configuration: WebhookConfiguration;
  webhook: Webhook;
  service: ServiceReference | undefined;
  backend: Backend;
}

function allHooks(snapshot: Snapshot): Hook[] {
  return webhookKinds
    .flatMap((kind) => snapshot.list(kind))
    .flatMap((configuration) =>
      configuration.webhooks.map((webhook): Hook => {
        const { service } = webhook.clientConfig;
        const backend: Backend = service
          ? backendOfService(service, snapshot)
          : { state: 'unknown' };
        return { configuration, webhook, service, backend };
      }),
    );
}

function intercepts(
  { rules, namespaceSelector, objectSelector }: Webhook,
  object: KubeObject,
  operation: Operation,
  snapshot: Snapshot,
): boolean {
  const { namespace, labels } = object.metadata;
  const group = groupOf(object.apiVersion);
  const plural = snapshot
    .resources()
    .find((r) => r.group === group && r.kind === object.kind)?.plural;
  // An eviction is the creation of a subresource, which a plain * does not cover.
  const [verb, resources] =
    operation === 'EVICT'
      ? ['CREATE', ['pods/eviction', 'pods/*', '*/eviction', '*/*']]
      : [operation, [plural, '*', '*/*']];
  const has = (values: readonly string[], value: string): boolean =>
    values.includes(value) || values.includes('*');
  const hasRule = rules.some(
    (rule) =>
      has(rule.operations, verb) &&
      has(rule.apiGroups, group) &&
      rule.resources.some((resource) => resources.includes(resource)) &&
      has([rule.scope ?? '*'], namespace ? 'Namespaced' : 'Cluster'),
  );
  if (!hasRule || (objectSelector && !selects(objectSelector, labels))) return false;

  if (!namespaceSelector) return true;
  if (object.kind === 'Namespace') return selects(namespaceSelector, labels);
  if (namespace === undefined) return true;
  const namespaceLabels = snapshot.get(Namespaces, namespace)?.metadata.labels;
  return selects(namespaceSelector, {
    'kubernetes.io/metadata.name': namespace,
    ...namespaceLabels,
  });
}

function blockedBy({ configuration, webhook, service, backend }: Hook, message?: string): Blocker {
  const facts = {
    ...backendFacts(backend),
    webhook: webhook.name,
    service: service && `${service.namespace}/${service.name}`,
    message: gist(message),
  };
  // One dead back end fails all the webhooks of a configuration.
  const reason = because('webhook-down', facts, { root: refOf(configuration) });
  return waitingOn(configuration, { explain: () => intoBackend(backend, reason) });
}

/** A webhook that must be asked, cannot answer, and fails closed. */
export function deadWebhookFor(
  object: KubeObject,
  operation: Operation,
  snapshot: Snapshot,
): Blocker | undefined {
  const hook = snapshot.memo(allHooks).find(
    ({ webhook, backend }) =>
      isBroken(backend) &&
      webhook.failurePolicy !== 'Ignore' &&
      // Match conditions are not evaluated, so such a webhook is blamed only by a message.
      !webhook.matchConditions &&
      intercepts(webhook, object, operation, snapshot),
  );
  return hook && blockedBy(hook);
}

/** The webhooks that have a say in an operation, whether or not they answer. */
export function webhooksAsked(
  object: KubeObject,
  operation: Operation,
  snapshot: Snapshot,
): string[] {
  return snapshot
    .memo(allHooks)
    .filter(({ webhook }) => intercepts(webhook, object, operation, snapshot))
    .map(({ webhook }) => webhook.name);
}

/** The URL in a failed call names the Service, which all of an add-on's webhooks tend to share. */
function intoServiceCalled(
  error: string | undefined,
  reason: Blocker,
  snapshot: Snapshot,
): Blocker {
  const [, name, namespace] = /https:\/\/([a-z\d-]+)\.([a-z\d-]+)\.svc\b/.exec(error ?? '') ?? [];
  const service = name && `${namespace}/${name}`;
  const found = name && namespace ? backendOfService({ namespace, name }, snapshot) : undefined;
  // Where nothing of the add-on was read, the error is better evidence than the absence.
  const backend: Backend = found?.workload || found?.unready ? found : { state: 'unknown' };
  return intoBackend(backend, {
    ...reason,
    facts: { ...reason.facts, ...backendFacts(backend), service, message: gist(error) },
    root: service ?? reason.root,
  });
}

/** Some webhooks fail or refuse with a healthy back end, and only the caller's error tells. */
export function webhookNamedIn(
  message: string | undefined,
  snapshot: Snapshot,
): Blocker | undefined {
  if (message === undefined) return undefined;
  const [, denier, reason] =
    /admission webhook "([^"]+)" denied the request:? ?(.*)/s.exec(message) ?? [];
  if (denier)
    return because('webhook-denies', { webhook: denier, message: gist(reason) }, { root: denier });

  const [, resource, failure] =
    /conversion webhook for (\S+ Kind=\w+) failed: (.*)/s.exec(message) ?? [];
  if (resource) {
    const down = because('conversion-webhook-down', { resource }, { root: resource });
    return intoServiceCalled(failure, down, snapshot);
  }

  const [, name, error] =
    /failed calling webhook "([^"]+)": (?:failed to call webhook: )?(.*)/s.exec(message) ?? [];
  if (!name) return undefined;
  const hook = snapshot.memo(allHooks).find(({ webhook }) => webhook.name === name);
  if (hook) return blockedBy(hook, error);
  const unanswered = because('webhook-unanswered', { webhook: name }, { root: name });
  return intoServiceCalled(error, unanswered, snapshot);
}
