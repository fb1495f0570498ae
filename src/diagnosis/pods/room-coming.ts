/** Signs that a pod which fits no node is about to get one. They hold an incident back for a while. */
import { Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker } from '../blocker.ts';
import { isUnreachable } from '../deletions/dead-node.ts';
import { holds } from '../provisioning/machines.ts';
import { perSnapshot } from '../scheduling/constraint.ts';
import { selectsNode } from '../scheduling/node-labels.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import type { Survey } from '../scheduling/survey.ts';
import { nodeThatWouldDo } from './no-fit.ts';

/** Past this age, that a node is new says nothing of why it is not Ready. */
const NEW_NODE_MS = 15 * MINUTE;

export function roomComingFor(pod: Pod, found: Survey, snapshot: Snapshot): Blocker | undefined {
  return joiningNode(found, snapshot) ?? movingQueue(pod, found, snapshot);
}

function joiningNode(found: Survey, snapshot: Snapshot): Blocker | undefined {
  const node = nodeThatWouldDo(found);
  if (!node || isUnreachable(node)) return undefined;
  const { name, creationTimestamp: since } = node.metadata;
  const isNew = snapshot.now - Date.parse(since ?? '') < NEW_NODE_MS;
  return isNew ? because('node-joining', { node: name }, { since }) : undefined;
}

const isBatch = (pod: Pod): boolean => controllerOf(pod)?.kind === 'Job';
const placedAt = (pod: Pod): string => conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? '';

function placedBatchPods(snapshot: Snapshot): Pod[] {
  return snapshot
    .list(Pods)
    .filter((pod) => pod.spec.nodeName && isBatch(pod))
    .sort((a, b) => placedAt(b).localeCompare(placedAt(a)));
}

const lastTurns = perSnapshot<string, Survey>();

/** Jobs take turns on full nodes. Only a pod at least as large shows that this one's turn can come. */
function movingQueue(pod: Pod, found: Survey, snapshot: Snapshot): Blocker | undefined {
  const type = found.shelves[0]?.constraint.type;
  if (!isBatch(pod) || (type !== 'room' && type !== 'slots')) return undefined;
  const since = lastTurns(snapshot, found, () => {
    const requests = effectiveRequests(pod.spec);
    const peer = snapshot.memo(placedBatchPods).find(({ spec }) => {
      const node = snapshot.get(Nodes, spec.nodeName);
      return node && selectsNode(pod.spec, node) && holds(effectiveRequests(spec), requests);
    });
    return peer ? placedAt(peer) : '';
  });
  return since ? because('jobs-take-turns', {}, { since }) : undefined;
}
