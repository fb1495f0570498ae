import { z } from 'zod';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { Change } from './writes/fields.ts';
import type { Patch } from './writes/patch.ts';

/** Holds the way back, so that a temporary change is restored even if Redis is lost. */
export const RESTORE_ANNOTATION = 'unstick.io/restore';
const NOTE_PATH = ['metadata', 'annotations', RESTORE_ANNOTATION];

const segment = z.union([
  z.string(),
  z.object({ where: z.record(z.string(), z.string()) }),
  z.object({ is: z.string() }),
]);

const restoreNote = z.object({
  format: z.literal(1),
  /** A copy of the object, such as a ReplicaSet made from a Deployment, carries the note too. */
  uid: z.string(),
  remedy: z.string(),
  incident: z.string(),
  run: z.string(),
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
  about: Omit<RestoreNote, 'format' | 'uid' | 'changes'>,
): Patch {
  const note: RestoreNote = { format: 1, uid: write.target.uid, ...about, changes: write.changes };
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

export function noteRemoval({ metadata }: KubeObject): Change {
  return { path: NOTE_PATH, from: metadata.annotations[RESTORE_ANNOTATION] };
}
