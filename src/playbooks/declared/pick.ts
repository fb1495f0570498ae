import { toCel } from '../expression.ts';
import type { Reach } from '../reach.ts';
import type { Hides } from './hidden.ts';

/**
 * The parts of `value` within `reach` that are not hidden, as CEL values. Go writes an unset field
 * as absent or as null, so a null is left out.
 */
export function pick(value: unknown, reach: Reach, hides: Hides): unknown {
  const path: string[] = [];

  /** Without `wanted`, all of it is. */
  function copy(from: unknown, wanted: Reach | undefined): unknown {
    if (typeof from !== 'object' || from === null) return toCel(from);
    const part = wanted?.whole ? undefined : wanted;
    if (Array.isArray(from)) {
      return part && !part.items ? [] : from.map((item) => copy(item, part?.items));
    }
    // To count a map, or loop over it, takes all its keys.
    const fields = part?.items ? undefined : part?.fields;
    const kept: Record<string, unknown> = {};
    for (const key of fields?.keys() ?? Object.keys(from)) {
      const inner: unknown = Object.hasOwn(from, key) ? from[key as keyof object] : null;
      // cel-js tells a map by its `constructor`.
      if (inner === null || inner === undefined || key === '__proto__' || key === 'constructor')
        continue;
      path.push(key);
      if (!hides(path, inner)) kept[key] = copy(inner, fields?.get(key));
      path.pop();
    }
    return kept;
  }

  return copy(value, reach);
}
