import type { Requirement } from '../../cluster/objects/fields.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { suggest } from '../../text/suggest.ts';

function valuesByKey(snapshot: Snapshot): Map<string, Set<string>> {
  const all = new Map<string, Set<string>>();
  for (const { metadata } of snapshot.list(Nodes)) {
    for (const [key, value] of Object.entries(metadata.labels)) {
      all.set(key, (all.get(key) ?? new Set<string>()).add(value));
    }
  }
  return all;
}

/** The values that nodes have for a label. */
export function valuesOfLabel(key: string, snapshot: Snapshot): string[] {
  return [...(snapshot.memo(valuesByKey).get(key) ?? [])].sort();
}

/** `beta.kubernetes.io/instance-type` and `node.kubernetes.io/instance-type` share a name. */
function nameOf(key: string): string {
  return key.slice(key.indexOf('/') + 1).replace(/^master$/, 'control-plane');
}

/** The label on some node that a requirement which no node meets was probably meant to name. */
export function labelMeantBy(
  { key, operator, values }: Requirement,
  snapshot: Snapshot,
): { key: string; value: string } | undefined {
  if (operator !== 'In' && operator !== 'Exists') return undefined;
  const existing = valuesOfLabel(key, snapshot);
  if (existing.length > 0) {
    const value = values.map((typed) => suggest(typed, existing)).find((one) => one !== undefined);
    return value === undefined ? undefined : { key, value };
  }

  const fitting = new Map<string, string>();
  for (const [other, found] of snapshot.memo(valuesByKey)) {
    const value = operator === 'In' ? values.find((one) => found.has(one)) : [...found].sort()[0];
    if (value !== undefined) fitting.set(other, value);
  }
  const keys = [...fitting.keys()].sort();
  const meant = keys.find((other) => nameOf(other) === nameOf(key)) ?? suggest(key, keys);
  return meant === undefined ? undefined : { key: meant, value: fitting.get(meant) ?? '' };
}
