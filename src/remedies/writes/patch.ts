import type { ClusterApi } from '../../cluster/api/api.ts';
import { hasStatus } from '../../cluster/api/errors.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import { kindOf, type Snapshot } from '../../cluster/snapshot.ts';
import type { RawObject } from '../../cluster/table.ts';
import { applyChange, type Change, pathText, sameValue, type Segment, valueAt } from './fields.ts';
import {
  fetchTarget,
  Precondition,
  refOfTarget,
  requireTarget,
  type Target,
  targetOf,
  type WriteType,
} from './write.ts';

export interface Patch {
  type: 'patch';
  target: Target;
  changes: Change[];
}

/**
 * Sets fields, or removes those whose `to` is undefined. The old values are taken from the trimmed
 * object and must match the server's, so name scalars or parts that trimming keeps whole.
 */
export function patch(
  object: KubeObject,
  snapshot: Snapshot,
  ...sets: { path: Segment[]; to: unknown }[]
): Patch {
  const changes = sets.map(({ path, to }) => ({ path, from: valueAt(object, path), to }));
  return { type: 'patch', target: targetOf(object, snapshot), changes };
}

/** A status update between the read and the write is a conflict too, and a harmless one. */
const CONFLICT_TRIES = 5;

async function send(
  { target, changes }: Patch,
  api: ClusterApi,
  query: string,
): Promise<RawObject> {
  const path = await api.discovery.pathOf(target);
  for (let tries = 1; ; tries++) {
    const object = await requireTarget(target, api);
    const moved = changes.find((change) => !sameValue(valueAt(object, change.path), change.from));
    if (moved)
      throw new Precondition(`${pathText(moved.path)} of ${refOfTarget(target)} has been changed`);

    // With this resource version, the server refuses if anything at all has changed since the read.
    const operations = [
      { op: 'test', path: '/metadata/uid', value: target.uid },
      { op: 'replace', path: '/metadata/resourceVersion', value: object.metadata.resourceVersion },
      ...changes.flatMap((change) => applyChange(object, change) ?? []),
    ];
    try {
      return await api.send('PATCH', `${path}?fieldManager=unstick${query}`, operations);
    } catch (error) {
      if (!hasStatus(error, 409) || tries === CONFLICT_TRIES) throw error;
    }
  }
}

export const patchType: WriteType<Patch> = {
  describe: ({ target, changes }) => [
    refOfTarget(target),
    ...changes.flatMap(({ path, from, to }) => [
      ...(from === undefined ? [] : [`- ${pathText(path)}: ${JSON.stringify(from)}`]),
      ...(to === undefined ? [] : [`+ ${pathText(path)}: ${JSON.stringify(to)}`]),
    ]),
  ],

  // The server rewrites some values, such as 1000m to 1, and Undo must know the stored form.
  async rehearse(write, api) {
    const stored = await send(write, api, '&dryRun=All');
    const changes = write.changes.map((change) => ({
      ...change,
      to: valueAt(stored, change.path),
    }));
    const dropped = changes.find(
      (change, at) =>
        sameValue(change.to, change.from) && !sameValue(write.changes[at]?.to, change.from),
    );
    if (dropped)
      throw new Precondition(`the API server would not keep the new ${pathText(dropped.path)}`);
    return { ...write, changes };
  },

  async perform(write, api) {
    await send(write, api, '');
  },

  async happened({ target, changes }, api) {
    const object = await fetchTarget(target, api);
    // Removing an object's last finalizer removes the object.
    if (!object)
      return changes.every(({ path, to }) => path[1] === 'finalizers' && to === undefined);
    return changes.every(({ path, to }) => sameValue(valueAt(object, path), to));
  },

  // A generation counts changes to the spec, and unlike a resource version ignores the status.
  versionOf({ changes }, object) {
    const isInSpec = changes.some(({ path }) => path[0] === 'spec');
    const generation = isInSpec ? valueAt(object, ['metadata', 'generation']) : undefined;
    return JSON.stringify(generation ?? object?.metadata.resourceVersion ?? null);
  },

  reverse: (write) => ({
    ...write,
    changes: write.changes.map(({ path, from, to }) => ({ path, from: to, to: from })).reverse(),
  }),

  simulate({ changes }, object) {
    // Not structuredClone: trimmed objects share their empty maps, and a clone would too.
    const edited = JSON.parse(JSON.stringify(object)) as KubeObject;
    for (const change of changes) applyChange(edited, change);
    return { object: kindOf(object).schema.parse(edited) };
  },

  editsSpec: ({ changes }) => changes.some(({ path }) => path[0] !== 'metadata'),
};
