import { z } from 'zod';
import { type KeyOf, Lookup } from './lookup.ts';
import type { Kind } from './objects/kind.ts';
import type { KubeObject } from './objects/object.ts';
import { share } from './share.ts';

/**
 * The trimmed objects of one kind. Lists are in order of namespace and name, so that a watched cache,
 * a fresh listing and a dump all lead to the same plan.
 */
export class Table<T extends KubeObject = KubeObject> {
  /** Objects that did not have the shape of their kind, and were left out. */
  readonly malformed = new Set<string>();
  readonly #namespaces = new Map<string, Map<string, T>>();
  /** Kept until an object in them changes. Undefined is the key of the whole table's. */
  #lists = new Map<string | undefined, readonly T[]>();
  readonly #lookups = new Map<KeyOf<KubeObject>, Lookup<KubeObject>>();

  /** An object of each owner, whose parts the next may share. */
  readonly #siblings = new Map<string | undefined, T>();

  /** `keysInUse` is shared with copies, so that the next copy has ready what the last one was asked. */
  constructor(private readonly keysInUse = new Set<KeyOf<KubeObject>>()) {}

  get(name: string, namespace = ''): T | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  list(namespace?: string): readonly T[] {
    let list = this.#lists.get(namespace);
    if (!list) {
      list = namespace === undefined ? this.#everything() : this.#sorted(namespace);
      if (list.length > 0) this.#lists.set(namespace, list);
    }
    return list;
  }

  /** `keyOf` must be the same function each time, as the table keeps a lookup for it from then on. */
  having(keyOf: KeyOf<T>, key: unknown): readonly T[] {
    this.keysInUse.add(keyOf as KeyOf<KubeObject>);
    return this.#lookupBy(keyOf as KeyOf<KubeObject>).get(key) as readonly T[];
  }

  /** Trims an object as the API server or a dump gave it, and keeps it. */
  take(kind: Kind<T>, raw: RawObject): void {
    const parsed = compiled(kind.schema).safeParse(raw);
    if (parsed.success) return this.set(this.#shared(parsed.data));
    this.delete(raw.metadata.name, raw.metadata.namespace);
    this.malformed.add(labelOf(raw.metadata.name, raw.metadata.namespace));
  }

  set(object: T): void {
    const { name, namespace = '' } = object.metadata;
    const objects = this.#namespaces.get(namespace) ?? new Map<string, T>();
    const before = objects.get(name);
    this.#namespaces.set(namespace, objects.set(name, object));
    if (this.malformed.size > 0) this.malformed.delete(labelOf(name, namespace));
    this.#changed(namespace, before, object);
  }

  delete(name: string, namespace = ''): void {
    const objects = this.#namespaces.get(namespace);
    const object = objects?.get(name);
    if (object && this.#siblings.get(ownerOf(object))?.metadata.name === name)
      this.#siblings.delete(ownerOf(object));
    objects?.delete(name);
    if (objects?.size === 0) this.#namespaces.delete(namespace);
    this.malformed.delete(labelOf(name, namespace));
    this.#changed(namespace, object, undefined);
  }

  copy(): Table<T> {
    const copy = new Table<T>(this.keysInUse);
    for (const [namespace, objects] of this.#namespaces) {
      copy.#namespaces.set(namespace, new Map(objects));
    }
    for (const key of this.malformed) copy.malformed.add(key);
    for (const keyOf of this.keysInUse) copy.#lookups.set(keyOf, this.#lookupBy(keyOf).copy());
    copy.#lists = new Map(this.#lists);
    return copy;
  }

  #lookupBy(keyOf: KeyOf<KubeObject>): Lookup<KubeObject> {
    const lookup = this.#lookups.get(keyOf) ?? new Lookup<KubeObject>(keyOf, this.list());
    this.#lookups.set(keyOf, lookup);
    return lookup;
  }

  #shared(object: T): T {
    const owner = ownerOf(object);
    const sibling = this.#siblings.get(owner);
    const shared = share(object, sibling);
    // One that is coming or going would leave the next with little or nothing to share.
    if (!sibling || isSettled(shared)) this.#siblings.set(owner, shared);
    return shared;
  }

  #everything(): T[] {
    const all: T[] = [];
    for (const namespace of [...this.#namespaces.keys()].sort()) {
      for (const object of this.list(namespace)) all.push(object);
    }
    return all;
  }

  #sorted(namespace: string): T[] {
    const objects = [...(this.#namespaces.get(namespace)?.values() ?? [])];
    return objects.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  #changed(namespace: string, before: T | undefined, after: T | undefined): void {
    this.#lists.delete(namespace);
    this.#lists.delete(undefined);
    for (const lookup of this.#lookups.values()) {
      if (before) lookup.remove(before);
      if (after) lookup.add(after);
    }
  }
}

/** An object before trimming. */
export interface RawObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string; resourceVersion?: string };
}

function ownerOf({ metadata }: KubeObject): string | undefined {
  // A playbook's view of a built-in kind keeps only the name.
  return metadata.ownerReferences?.[0]?.uid;
}

function isSettled({ metadata, status }: KubeObject & { status?: { phase?: string } }): boolean {
  return !metadata.deletionTimestamp && status?.phase !== 'Pending';
}

function labelOf(name: string, namespace?: string): string {
  return namespace ? `${namespace}/${name}` : name;
}

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** Compiling takes time, so it waits until a kind's first object arrives. */
function compiled<T>(schema: z.ZodType<T>): z.ZodType<T> {
  if (!compiledSchemas.has(schema)) compiledSchemas.set(schema, z.compile(schema));
  return compiledSchemas.get(schema) as z.ZodType<T>;
}
