import { type KubeObject, refOf } from '../../cluster/objects/object.ts';

/** As many as an approver can be expected to read. */
const BATCH = 20;

/** The objects for one plan, in an order that does not depend on how they were read. */
export function batchOf<T extends KubeObject>(objects: readonly T[]): T[] {
  return objects.toSorted((a, b) => (refOf(a) < refOf(b) ? -1 : 1)).slice(0, BATCH);
}
