import { Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import type { Blocker } from '../blocker.ts';
import { isDown, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { explainWrongArchitecture } from '../provisioning/architecture.ts';
import { explainSlowStart, explainUncreatedContainer } from './not-starting.ts';
import { explainCrashLoop, explainUnready } from './unhealthy.ts';
import { explainUnscheduledPod } from './unscheduled.ts';

/** Why a pod is not Ready, in the order of its life. A Terminating pod is a deletion's matter. */
export function explainPod(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  if (pod.metadata.deletionTimestamp || isFinished(pod) || isReady(pod)) return undefined;
  if (!pod.spec.nodeName) return explainUnscheduledPod(pod, snapshot);

  // Whatever the pod's status says is as old as its kubelet's last word.
  const node = snapshot.get(Nodes, pod.spec.nodeName);
  if (node && isDown(node)) return waitingOnDeadNode(node);

  const failure =
    explainWrongArchitecture(pod, snapshot) ??
    explainUncreatedContainer(pod, snapshot) ??
    explainCrashLoop(pod, snapshot);
  if (failure) return failure;
  return pod.status.phase === 'Pending'
    ? explainSlowStart(pod, snapshot)
    : explainUnready(pod, snapshot);
}
