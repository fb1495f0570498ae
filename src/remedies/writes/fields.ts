import { isDeepStrictEqual } from 'node:util';

/** A key, the list item that has these fields, or the list item that is this text. */
export type Segment = string | { where: Record<string, string> } | { is: string };

/** One field's old and new value. Undefined means that the field is absent. */
export interface Change {
  path: Segment[];
  from?: unknown;
  to?: unknown;
}

export interface Operation {
  op: 'add' | 'replace' | 'remove' | 'test';
  path: string;
  value?: unknown;
}

type Container = Record<string | number, unknown>;

/** Where a segment is in its container, or undefined if it is not there. */
function keyIn(container: unknown, segment: Segment): string | number | undefined {
  if (typeof container !== 'object' || container === null) return undefined;
  if (typeof segment === 'string') {
    const isSet =
      Object.hasOwn(container, segment) && ((container as Container)[segment] ?? null) !== null;
    return isSet ? segment : undefined;
  }
  if (!Array.isArray(container)) return undefined;
  const index = container.findIndex((item: Container | string | null) =>
    'is' in segment
      ? item === segment.is
      : Object.entries(segment.where).every(
          ([key, value]) => (item as Container | null)?.[key] === value,
        ),
  );
  return index < 0 ? undefined : index;
}

export function valueAt(object: unknown, path: readonly Segment[]): unknown {
  return path.reduce<unknown>((container, segment) => {
    const key = keyIn(container, segment);
    return key === undefined ? undefined : (container as Container)[key];
  }, object);
}

/** The API server drops empty lists and maps, so they equal an absent one. */
export function sameValue(a: unknown, b: unknown): boolean {
  const plain = (value: unknown): unknown =>
    JSON.parse(JSON.stringify([value]), (key, inner: unknown) => {
      const isEmpty =
        inner === null || (typeof inner === 'object' && Object.keys(inner).length === 0);
      return key !== '' && isEmpty ? undefined : inner;
    });
  return isDeepStrictEqual(plain(a), plain(b));
}

/** Makes a change in `object` itself, and returns the JSON Patch operation that does the same. */
export function applyChange(object: object, { path, to }: Change): Operation | undefined {
  let container = object as Container;
  let pointer = '';
  for (const [depth, segment] of path.entries()) {
    const key = keyIn(container, segment);
    if (key === undefined) {
      return to === undefined ? undefined : add(container, pointer, path.slice(depth), to);
    }
    pointer += `/${escaped(key)}`;
    if (depth < path.length - 1) container = container[key] as Container;
    else if (to === undefined) return remove(container, key, pointer);
    else container[key] = structuredClone(to);
  }
  return { op: 'replace', path: pointer, value: to };
}

function add(
  container: Container,
  pointer: string,
  [segment, ...rest]: Segment[],
  to: unknown,
): Operation {
  const value = itemFor(segment ?? '', rest, to);
  if (typeof segment === 'string') container[segment] = structuredClone(value);
  else (container as unknown as unknown[]).push(structuredClone(value));
  return {
    op: 'add',
    path: `${pointer}/${typeof segment === 'string' ? escaped(segment) : '-'}`,
    value,
  };
}

/** What must stand at `segment` for `to` to be at the rest of the path. */
function itemFor(segment: Segment, [next, ...rest]: Segment[], to: unknown): unknown {
  if (next === undefined) return to;
  const inner = itemFor(next, rest, to);
  if (typeof next !== 'string') return [inner];
  return { ...(typeof segment === 'object' && 'where' in segment && segment.where), [next]: inner };
}

function remove(container: Container, key: string | number, pointer: string): Operation {
  if (Array.isArray(container)) container.splice(Number(key), 1);
  else delete container[key];
  return { op: 'remove', path: pointer };
}

function escaped(key: string | number): string {
  return String(key).replaceAll('~', '~0').replaceAll('/', '~1');
}

/** `spec.containers[name=app].resources`, `metadata.labels["a.io/b"]`. */
export function pathText(path: readonly Segment[]): string {
  const parts = path.map((segment) => {
    if (typeof segment === 'string')
      return /^\w+$/.test(segment) ? `.${segment}` : `["${segment}"]`;
    if ('is' in segment) return '[]';
    return `[${Object.entries(segment.where)
      .map((pair) => pair.join('='))
      .join()}]`;
  });
  return parts.join('').replace(/^\./, '');
}
