import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { isDown } from '../deletions/dead-node.ts';

/** A static pod cannot be evicted, so a guard pod that probes it stands in for it under a budget. */
export function explainGuardPod(guard: Pod, snapshot: Snapshot): Blocker | undefined {
  const { name, namespace, deletionTimestamp } = guard.metadata;
  if (!namespace?.startsWith('openshift-') || !name.includes('-guard-')) return undefined;
  if (deletionTimestamp || guard.status.phase !== 'Running' || isReady(guard)) return undefined;
  const node = snapshot.get(Nodes, guard.spec.nodeName);
  if (!node || isDown(node)) return undefined;

  const guarded = snapshot
    .list(Pods, namespace)
    .find((pod) => pod.spec.nodeName === guard.spec.nodeName && controllerOf(pod)?.kind === 'Node');
  if (!guarded || isReady(guarded)) return undefined;
  return waitingOn(guarded, {
    reason: because('guarded-pod-down', { pod: guarded.metadata.name }),
  });
}
