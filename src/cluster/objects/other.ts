import type { z } from 'zod';
import { conditions, flag, optional, section, text } from './fields.ts';
import { defineKind, type Kind } from './kind.ts';
import { kubeObject } from './object.ts';

/** What is kept of a kind that has no schema of its own: the status fields that are conventional. */
const otherObject = kubeObject.extend({
  status: section({
    phase: text,
    ready: flag,
    message: text,
    failureReason: text,
    failureMessage: text,
    conditions: optional(conditions).transform((found) => found ?? []),
  }),
});
export type OtherObject = z.output<typeof otherObject>;

/** Listing these whole would bring their data into the process. */
const HOLDS_DATA = new Set(['Secret', 'ConfigMap']);

export function otherKind(group: string, kind: string): Kind<OtherObject> {
  return defineKind({
    group,
    kind,
    hides: `what its ${kind} objects are waiting for`,
    addOn: true,
    perNamespace: true,
    metadataOnly: group === '' && HOLDS_DATA.has(kind),
    schema: otherObject,
  });
}

/** Watched so that kinds are picked up when they appear. */
export const Definitions = defineKind({
  group: 'apiextensions.k8s.io',
  kind: 'CustomResourceDefinition',
  hides: 'kinds that are installed later',
  addOn: true,
  metadataOnly: true,
  schema: otherObject,
});
