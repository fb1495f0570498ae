/** Signs that a pod which fits no node is about to get one. They hold an incident back for a while. */
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { isUnreachable } from '../deletions/dead-node.ts';
import { subjectOf } from '../owners.ts';
import { nodesSince, waitingSince } from '../provisioning/waiting-since.ts';
import { holds } from '../quantity.ts';
import { perSnapshot } from '../scheduling/constraint.ts';
import { nodesAllowedBy } from '../scheduling/fit.ts';
import { selectsNode } from '../scheduling/node-labels.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import type { Survey } from '../scheduling/survey.ts';
import { nodeThatWouldDo } from './no-fit.ts';
import { stoppingIn } from './own-part.ts';

/** Past this age, that a node is new says nothing of why it is not Ready. */
const NEW_NODE_MS = 15 * MINUTE;

export function roomComingFor(pod: Pod, found: Survey, snapshot: Snapshot): Blocker | undefined {
  return (
    joiningNode(found, snapshot) ??
    comingDevice(pod, found, snapshot) ??
    stoppingPredecessor(pod, found, snapshot) ??
    movingQueue(pod, found, snapshot)
  );
}

function joiningNode(found: Survey, snapshot: Snapshot): Blocker | undefined {
  const node = nodeThatWouldDo(found);
  return node && !isUnreachable(node) ? whileNew('node-joining', node, snapshot) : undefined;
}

export function whileNew(
  cause: string,
  { metadata }: Node,
  snapshot: Snapshot,
): Blocker | undefined {
  const { name, creationTimestamp: since } = metadata;
  const isNew = snapshot.now - Date.parse(since ?? '') < NEW_NODE_MS;
  return isNew ? because(cause, { node: name }, { since }) : undefined;
}

function looksAccelerated({ metadata, spec }: Node): boolean {
  const keys = [...Object.keys(metadata.labels), ...spec.taints.map(({ key }) => key)];
  return keys.some((key) => /gpu|accelerator|neuron/.test(key));
}

const lackingOnlyDevices = perSnapshot<Node[], Survey>();

/** A node is Ready minutes before its driver is installed. The first that came for the pod counts. */
function comingDevice(pod: Pod, found: Survey, snapshot: Snapshot): Blocker | undefined {
  if (found.shelves.every(({ constraint }) => constraint.type !== 'device')) return undefined;
  const nodes = lackingOnlyDevices(snapshot, found, () => {
    const others = found.constraints.filter(({ type }) => type !== 'device');
    return nodesAllowedBy(others, snapshot).filter(looksAccelerated);
  });
  const [node] = nodesSince(waitingSince(pod, snapshot), nodes);
  return node && whileNew('device-coming', node, snapshot);
}

/** An ingress or a worker may take an hour to stop, and its replacement needs its place. */
function stoppingPredecessor(pod: Pod, found: Survey, snapshot: Snapshot): Blocker | undefined {
  const [shelf] = found.shelves;
  const old =
    shelf && stoppingIn(pod, shelf, snapshot).find((one) => subjectOf(one) === subjectOf(pod));
  return old && whileStopping(old);
}

function whileStopping({ metadata: { name, deletionTimestamp: since } }: Pod): Blocker {
  return because('predecessor-stopping', { old: name }, { since });
}

/** A volume that one node has at a time is handed over once its holder has stopped. */
export function afterHolder(pod: Pod, holder: Pod | undefined, held: Blocker): Blocker {
  if (!holder?.metadata.deletionTimestamp) return held;
  return waitingOn(pod, { reason: whileStopping(holder), explain: () => held });
}

/** CI runners and workflow engines make pods that run to an end without a Job. */
function isBatch(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'Job' || (pod.spec.restartPolicy ?? 'Always') !== 'Always';
}

const placedAt = (pod: Pod): string => conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? '';

function placedBatchPods(snapshot: Snapshot): Pod[] {
  return snapshot
    .list(Pods)
    .filter((pod) => pod.spec.nodeName && isBatch(pod))
    .sort((a, b) => placedAt(b).localeCompare(placedAt(a)));
}

const lastTurns = perSnapshot<string, Survey>();

/** Jobs take turns on full nodes. Only a pod at least as large shows that this one's turn can come. */
export function movingQueue(
  pod: Pod,
  found: Survey,
  snapshot: Snapshot,
  type = found.shelves[0]?.constraint.type,
): Blocker | undefined {
  if (!isBatch(pod) || (type !== 'room' && type !== 'slots')) return undefined;
  const since = lastTurns(snapshot, found, () => {
    const requests = effectiveRequests(pod.spec);
    const peer = snapshot.memo(placedBatchPods).find(({ spec }) => {
      const node = snapshot.get(Nodes, spec.nodeName);
      const wouldSuit = node ? selectsNode(pod.spec, node) : !snapshot.sees(Nodes);
      return wouldSuit && holds(effectiveRequests(spec), requests);
    });
    return peer ? placedAt(peer) : '';
  });
  return since ? because('jobs-take-turns', {}, { since }) : undefined;
}
