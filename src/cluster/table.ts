import { z } from 'zod';
import type { Kind } from './objects/kind.ts';
import type { KubeObject } from './objects/object.ts';

/** The trimmed objects of one kind, by namespace and name. */
export class Table<T extends KubeObject = KubeObject> {
  /** Objects that did not have the shape of their kind, and were left out. */
  readonly malformed = new Set<string>();
  readonly #namespaces = new Map<string, Map<string, T>>();
  #all: readonly T[] | undefined;

  get(name: string, namespace = ''): T | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  list(namespace?: string): readonly T[] {
    if (namespace !== undefined) return [...(this.#namespaces.get(namespace)?.values() ?? [])];
    this.#all ??= [...this.#namespaces.values()].flatMap((objects) => [...objects.values()]);
    return this.#all;
  }

  /** Trims an object as the API server or a dump gave it, and keeps it. */
  take(kind: Kind<T>, raw: RawObject): void {
    const parsed = compiled(kind.schema).safeParse(raw);
    if (parsed.success) return this.set(parsed.data);
    this.delete(raw.metadata.name, raw.metadata.namespace);
    this.malformed.add(keyOf(raw.metadata.name, raw.metadata.namespace));
  }

  set(object: T): void {
    const { name, namespace = '' } = object.metadata;
    const objects = this.#namespaces.get(namespace) ?? new Map<string, T>();
    this.#namespaces.set(namespace, objects.set(name, object));
    if (this.malformed.size > 0) this.malformed.delete(keyOf(name, namespace));
    this.#all = undefined;
  }

  delete(name: string, namespace = ''): void {
    const objects = this.#namespaces.get(namespace);
    objects?.delete(name);
    if (objects?.size === 0) this.#namespaces.delete(namespace);
    this.malformed.delete(keyOf(name, namespace));
    this.#all = undefined;
  }

  copy(): Table<T> {
    const copy = new Table<T>();
    for (const [namespace, objects] of this.#namespaces) {
      copy.#namespaces.set(namespace, new Map(objects));
    }
    for (const key of this.malformed) copy.malformed.add(key);
    return copy;
  }
}

/** An object before trimming. */
export interface RawObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string; resourceVersion?: string };
}

function keyOf(name: string, namespace?: string): string {
  return namespace ? `${namespace}/${name}` : name;
}

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** Compiling takes time, so it waits until a kind's first object arrives. */
function compiled<T>(schema: z.ZodType<T>): z.ZodType<T> {
  if (!compiledSchemas.has(schema)) compiledSchemas.set(schema, z.compile(schema));
  return compiledSchemas.get(schema) as z.ZodType<T>;
}
