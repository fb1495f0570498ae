import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import type { Blocker } from '../blocker.ts';

/** Why no node is made for a pod that fits none. Undefined when no auto-provisioner has a say. */
export function explainProvisioning(_pod: Pod, _snapshot: Snapshot): Blocker | undefined {
  return undefined;
}
