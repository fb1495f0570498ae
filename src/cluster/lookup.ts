import type { KubeObject } from './objects/object.ts';

/** Files an object by its own fields alone. Undefined leaves it out. */
export type KeyOf<T> = (object: T) => unknown;

const NONE: readonly never[] = [];

/**
 * A table's objects by some key, kept current one change at a time, so that a check need not pass over
 * all pods. Each list is in the table's order, and is replaced rather than changed.
 */
export class Lookup<T extends KubeObject> {
  #lists = new Map<unknown, T[]>();

  constructor(
    private readonly keyOf: KeyOf<T>,
    inOrder: readonly T[],
  ) {
    for (const object of inOrder) {
      const key = keyOf(object);
      const list = this.#lists.get(key);
      if (list) list.push(object);
      else if (key !== undefined) this.#lists.set(key, [object]);
    }
  }

  get(key: unknown): readonly T[] {
    return this.#lists.get(key) ?? NONE;
  }

  add(object: T): void {
    this.#splice(object, 0, object);
  }

  remove(object: T): void {
    this.#splice(object, 1);
  }

  copy(): Lookup<T> {
    const copy = new Lookup(this.keyOf, NONE);
    copy.#lists = new Map(this.#lists);
    return copy;
  }

  #splice(object: T, removed: number, ...added: T[]): void {
    const key = this.keyOf(object);
    if (key === undefined) return;
    const list = this.get(key);
    const changed = list.toSpliced(placeOf(object, list), removed, ...added);
    if (changed.length > 0) this.#lists.set(key, changed);
    else this.#lists.delete(key);
  }
}

function placeOf({ metadata }: KubeObject, list: readonly KubeObject[]): number {
  const { namespace = '', name } = metadata;
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const { namespace: otherNamespace = '', name: other } = (list[middle] as KubeObject).metadata;
    const isBefore = otherNamespace === namespace ? other < name : otherNamespace < namespace;
    if (isBefore) low = middle + 1;
    else high = middle;
  }
  return low;
}
