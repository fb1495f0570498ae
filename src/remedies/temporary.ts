import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { RawObject } from '../cluster/table.ts';
import type { Remedy } from './remedy.ts';
import { type Change, sameValue, type Segment, valueAt } from './writes/fields.ts';
import type { Patch } from './writes/patch.ts';
import type { Target } from './writes/write.ts';

/** Holds the way back, so that a temporary change is restored even if Redis is lost. */
export const RESTORE_ANNOTATION = 'unstick.io/restore';
export const NOTE_PATH = ['metadata', 'annotations', RESTORE_ANNOTATION];

const segment = z.union([
  z.string(),
  z.object({ where: z.record(z.string(), z.string()) }),
  z.object({ is: z.string() }),
]);

const restoreNote = z.object({
  format: z.literal(1),
  /** A copy of the object, such as a ReplicaSet made from a Deployment, carries the note too. */
  uid: z.string(),
  /** The version that the paths are in. */
  apiVersion: z.string().regex(/^([a-z\d.-]+\/)?[a-z\d]+$/),
  remedy: z.string(),
  incident: z.string().regex(/^\w{1,40}$/),
  run: z.string().regex(/^[\w-]{1,60}$/),
  approvers: z.string(),
  subject: z.string(),
  deadline: z.iso.datetime().optional(),
  changes: z.array(
    z.object({ path: z.array(segment), from: z.unknown().optional(), to: z.unknown().optional() }),
  ),
});
export type RestoreNote = z.output<typeof restoreNote>;

/** The same patch, which also leaves the note. One request, so there is never one without the other. */
export function withNote(
  write: Patch,
  about: Omit<RestoreNote, 'format' | 'uid' | 'apiVersion' | 'changes'>,
): Patch {
  const { uid, apiVersion } = write.target;
  const note: RestoreNote = { format: 1, uid, apiVersion, ...about, changes: write.changes };
  return { ...write, changes: [...write.changes, { path: NOTE_PATH, to: JSON.stringify(note) }] };
}

export function noteOn({ metadata }: KubeObject): RestoreNote | undefined {
  const text = metadata.annotations[RESTORE_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const note = restoreNote.parse(JSON.parse(text));
    return note.uid === metadata.uid ? note : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the remedy could have left this note on this object. */
export function mayHaveLeft(
  remedy: Remedy | undefined,
  note: Pick<RestoreNote, 'subject' | 'deadline' | 'changes'>,
  target: Target,
): boolean {
  return note.changes.every((change) => remedy?.couldMake?.(change, target, note));
}

export function isAtOneOf({ path }: Change, paths: readonly Segment[][]): boolean {
  return paths.some((one) => isDeepStrictEqual(one, path));
}

/**
 * The patch that takes a temporary change back and removes its note, given the object as the server
 * has it now. A field that someone has edited since is left alone. Undefined if the note has gone.
 */
export function restoration(
  stored: RawObject,
  cached: KubeObject,
  target: Target,
): { write: Patch; editedSince: boolean } | undefined {
  const text = cached.metadata.annotations[RESTORE_ANNOTATION];
  const note = noteOn(cached);
  if (!note || valueAt(stored, NOTE_PATH) !== text) return undefined;
  const intact = note.changes.filter(({ path, to }) => sameValue(valueAt(stored, path), to));
  // Fields of one change can depend on each other, as a budget's two limits do: all or nothing.
  const editedSince = intact.length < note.changes.length;
  const back = editedSince
    ? []
    : intact.map(({ path, from, to }) => ({ path, from: to, to: from })).reverse();
  return {
    write: { type: 'patch', target, changes: [...back, { path: NOTE_PATH, from: text }] },
    editedSince,
  };
}
