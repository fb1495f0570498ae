import { reachOf } from '../sites.ts';

interface Timed {
  metadata?: {
    creationTimestamp?: unknown;
    deletionTimestamp?: unknown;
    managedFields?: unknown;
  };
  status?: { conditions?: unknown };
}

type Entry = Record<string, unknown> | null;

/** These are set when an object is made, so reading them says nothing about when it changed. */
const FIXED = /^(apiVersion|kind|metadata\.(name|namespace|uid|creationTimestamp))$/;

/**
 * When the fields that `when` reads last changed, as far as the object shows, in epoch seconds.
 * Each clue is at or after the true time, so a wait is never taken for longer than it was. With no
 * clue, there is only the object's creation.
 */
export function lastChangeFor(when: string): (object: Timed) => number | undefined {
  const variables = reachOf([{ source: when }]);
  const all = variables.field('object').paths();
  const readsConditions =
    variables.fields.has('conditions') ||
    all.some(([top, field]) => top === 'status' && field === 'conditions');
  // Controllers rewrite a status at every retry, but keep a condition's time until it flips.
  const paths = all.filter(
    (path) =>
      path.length > 0 && !FIXED.test(path.join('.')) && !(readsConditions && path[0] === 'status'),
  );
  const owned = paths.map((path) => path.map((field) => `f:${field}`));
  const readsDeletion = paths.some((path) => path[1] === 'deletionTimestamp');
  const readsBody = paths.some(([top]) => top !== 'metadata');
  const words = new Set([...when.split(/\W+/), ...when.split(/['"]/)]);

  return ({ metadata = {}, status }) => {
    const managers = entriesOf(metadata.managedFields);
    const times = [metadata.creationTimestamp, readsDeletion && metadata.deletionTimestamp];
    for (const path of owned) times.push(...nearestOwners(managers, path).map((one) => one?.time));

    // kubectl leaves managedFields out of a dump, and then conditions are the only clue.
    if (readsConditions || (readsBody && managers.length === 0)) {
      const conditions = entriesOf(status?.conditions);
      const named = conditions.filter((condition) => words.has(String(condition?.type)));
      const relevant = readsConditions && named.length > 0 ? named : conditions;
      times.push(...relevant.map((condition) => condition?.lastTransitionTime));
    }
    const newest = Math.max(
      ...times.map((time) => (typeof time === 'string' && Date.parse(time)) || 0),
    );
    return newest / 1000 || undefined;
  };
}

function entriesOf(list: unknown): Entry[] {
  return Array.isArray(list) ? (list as Entry[]) : [];
}

/** The managers that own a field or, as it may have been removed, the nearest thing around it. */
function nearestOwners(managers: Entry[], path: string[]): Entry[] {
  const depths = managers.map((manager) => {
    let fields = manager?.fieldsV1 as Entry | undefined;
    const depth = path.findIndex((key) => !(fields = fields?.[key] as Entry | undefined));
    return depth < 0 ? path.length : depth;
  });
  const deepest = Math.max(1, ...depths);
  return managers.filter((_, at) => depths[at] === deepest);
}
