import type { Path } from '../../text/yaml-file.ts';
import type { Segment } from '../../remedies/writes/fields.ts';

/** One field that a declared patch sets or removes. */
export interface Leaf {
  /** Within the patch. */
  at: Path;
  /** Within the object. */
  path: Segment[];
  /** CEL that reads all that is needed to find the field's old value. */
  reads: string;
  value: unknown;
  /** The templates in `value`. */
  texts: string[];
}

type Named = Record<string, unknown> & { name: string };

/** Maps are merged, and so are lists whose items all have a name and more. Any other list is replaced. */
export function leavesOf(patch: object): Leaf[] {
  return leavesUnder(patch, [], []);
}

function leavesUnder(value: unknown, at: Path, path: Segment[]): Leaf[] {
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, inner]) =>
      inner === undefined ? [] : leavesUnder(inner, [...at, key], [...path, key]),
    );
  }
  if (Array.isArray(value) && value.length > 0 && value.every(isNamed)) {
    return value.flatMap(({ name, ...fields }, index) =>
      leavesUnder(fields, [...at, index], [...path, { where: { name } }]),
    );
  }
  const selectors = path.map((segment) =>
    typeof segment === 'string'
      ? `[${JSON.stringify(segment)}]`
      : ".filter(item, item.name == '')[0]",
  );
  return [{ at, path, reads: `object${selectors.join('')}`, value, texts: textsIn(value) }];
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isNamed(item: unknown): item is Named {
  return isMap(item) && typeof item.name === 'string' && Object.keys(item).length > 1;
}

export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
