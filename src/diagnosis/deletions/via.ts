import type { KubeObject } from '../../cluster/objects/object.ts';
import { type Blocker, waitingOn } from '../blocker.ts';

/** Tells `reason` first, and then `blocker`, both of the same object. */
export function via(object: KubeObject, reason: Blocker, blocker: Blocker): Blocker {
  return waitingOn(object, { reason, explain: () => blocker });
}
