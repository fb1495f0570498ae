import type { z } from 'zod';
import type { KubeObject } from './object.ts';

/** A kind of object, and how much of it to keep. */
export interface Kind<T extends KubeObject = KubeObject> {
  /** Tells apart two views of one kind, such as all ConfigMaps' names and one ConfigMap's data. */
  id: string;
  group: string;
  kind: string;
  /** Read in this version where the cluster serves it. Otherwise in the one that it prefers. */
  apiVersion?: string;
  schema: z.ZodType<T>;
  /** Completes "…, which hides …" in the blind spot for this kind. */
  hides: string;
  /** Most clusters do not have this kind, so a dump without it is not a blind spot. */
  addOn?: boolean;
  /** Read one namespace at a time, when diagnosis asks about that namespace. */
  perNamespace?: boolean;
  /** Ask the API server for metadata alone. */
  metadataOnly?: boolean;
  /** Without this, `metadata.managedFields` may be gone before the schema sees an object. */
  needsManagedFields?: boolean;
  /** Read just this one object. */
  only?: { namespace?: string; name: string };
}

export function kindId(group: string, kind: string): string {
  return group ? `${kind}.${group}` : kind;
}

export function defineKind<T extends KubeObject>(
  kind: Omit<Kind<T>, 'id'> & { id?: string },
): Kind<T> {
  return { id: kindId(kind.group, kind.kind), ...kind };
}

/** What a cluster says about one of its kinds. A dump has to guess `plural` and `shortNames`. */
export interface Resource {
  group: string;
  kind: string;
  plural: string;
  shortNames: readonly string[];
  namespaced: boolean;
}
