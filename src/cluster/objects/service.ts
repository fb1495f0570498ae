import { z } from 'zod';
import {
  conditions,
  labelSelector,
  listOf,
  optional,
  present,
  section,
  text,
  textMap,
  texts,
} from './fields.ts';
import { defineKind, type Kind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Services = defineKind({
  group: '',
  kind: 'Service',
  hides: 'load balancers that never go, and the back ends of webhooks and aggregated APIs',
  schema: kubeObject.extend({ spec: section({ selector: textMap }) }),
});

const serviceReference = optional(z.object({ namespace: z.string(), name: z.string() }));
export type ServiceReference = NonNullable<z.output<typeof serviceReference>>;

export const ApiServices = defineKind({
  group: 'apiregistration.k8s.io',
  kind: 'APIService',
  hides: 'which aggregated API holds up the deletion of a namespace',
  schema: kubeObject.extend({
    spec: section({ service: serviceReference }),
    status: section({ conditions }),
  }),
});
export type ApiService = z.output<typeof ApiServices.schema>;

// A webhook's URL can hold a token, and is never kept.
const webhook = z.object({
  name: z.string(),
  failurePolicy: text,
  clientConfig: section({ service: serviceReference }),
  rules: listOf(z.object({ operations: texts, apiGroups: texts, resources: texts, scope: text })),
  namespaceSelector: optional(labelSelector),
  objectSelector: optional(labelSelector),
  matchConditions: present,
});
export type Webhook = z.output<typeof webhook>;

const webhookConfiguration = kubeObject.extend({ webhooks: listOf(webhook) });
export type WebhookConfiguration = z.output<typeof webhookConfiguration>;

export const webhookKinds: readonly Kind<WebhookConfiguration>[] = [
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
].map((kind) =>
  defineKind({
    group: 'admissionregistration.k8s.io',
    kind,
    hides: 'webhooks in the way of a deletion',
    addOn: true,
    schema: webhookConfiguration,
  }),
);
