import { z } from 'zod';
import { type Condition, count, flag, listOf, text, textMap, texts } from './fields.ts';

/** These annotations hold a copy of a whole object, environment values and Secret data included. */
export const OBJECT_COPIES = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'kapp.k14s.io/original',
  'objectset.rio.cattle.io/applied',
];

const annotations = textMap.transform((all) =>
  OBJECT_COPIES.some((key) => key in all)
    ? Object.fromEntries(Object.entries(all).filter(([key]) => !OBJECT_COPIES.includes(key)))
    : all,
);

const ownerReference = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: text,
  controller: flag,
});
export type OwnerReference = z.output<typeof ownerReference>;

/** What every object has. A kind's schema extends it. */
export const kubeObject = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({
    name: z.string(),
    namespace: text,
    uid: text,
    generation: count,
    creationTimestamp: text,
    deletionTimestamp: text,
    deletionGracePeriodSeconds: count,
    labels: textMap,
    annotations,
    finalizers: texts,
    ownerReferences: listOf(ownerReference),
  }),
});
export type KubeObject = z.output<typeof kubeObject>;

/** `Kind/namespace/name`, or `Kind/name` for an object outside namespaces. */
export function refOf(object: {
  kind: string;
  metadata: { name: string; namespace?: string };
}): string {
  const { namespace, name } = object.metadata;
  return namespace ? `${object.kind}/${namespace}/${name}` : `${object.kind}/${name}`;
}

export function parseRef(ref: string): { kind: string; namespace?: string; name: string } {
  const [kind = '', second = '', third] = ref.split('/');
  return third === undefined ? { kind, name: second } : { kind, namespace: second, name: third };
}

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

export function namesOf(objects: readonly KubeObject[]): string[] {
  return objects.map((object) => object.metadata.name).sort();
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences.find((owner) => owner.controller);
}

interface WithConditions {
  status: { conditions: readonly Condition[] };
}

export function conditionOf(object: WithConditions, type: string): Condition | undefined {
  return object.status.conditions.find((condition) => condition.type === type);
}

export function isTrue(object: WithConditions, type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}

export function isReady(object: WithConditions): boolean {
  return isTrue(object, 'Ready');
}
