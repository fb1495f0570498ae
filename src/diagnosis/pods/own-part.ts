/** What sets a pod apart from others that fail on the same nodes in the same way. */
import type { Node } from '../../cluster/objects/node.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import type { Facts } from '../blocker.ts';
import { podsOn } from '../indexes.ts';
import { subjectOf } from '../owners.ts';
import { perSnapshot } from '../scheduling/constraint.ts';
import { constraintsOf, idOf } from '../scheduling/fit.ts';
import { Moves } from '../scheduling/moves.ts';
import { effectiveRequests, isSidecar, requestsOf } from '../scheduling/requests.ts';
import type { Shelf } from '../scheduling/survey.ts';

/** Admission notes here which defaults it filled in. */
const LIMIT_RANGER = 'kubernetes.io/limit-ranger';
/** Obstacles that a single pod on the node can be. */
const HELD_BY_A_POD = new Set(['port', 'anti-affinity', 'room', 'slots']);
/** On a busy node some pod is always a moment past its deadline. */
const STOPS_WITHIN_MS = 5 * MINUTE;

const parts = perSnapshot<Facts>();

/** Replicas share the answer. */
export function ownPartIn(pod: Pod, shelf: Shelf, snapshot: Snapshot): Facts {
  const { kind, name } = controllerOf(pod) ?? { kind: pod.kind, name: pod.metadata.name };
  const key = `${kind}/${pod.metadata.namespace}/${name} ${idOf(shelf.constraint)}`;
  return parts(snapshot, key, () => factsOf(pod, shelf, snapshot));
}

function factsOf(pod: Pod, shelf: Shelf, snapshot: Snapshot): Facts {
  const { type, subject = '' } = shelf.constraint;
  if (type === 'label' || type === 'volume')
    return { selected: Object.keys(pod.spec.nodeSelector) };
  const owner = controllerOf(pod);
  const mayBeSurge = owner?.kind === 'ReplicaSet' && HELD_BY_A_POD.has(type);
  return {
    isDaemon: owner?.kind === 'DaemonSet',
    neverPreempts: pod.spec.preemptionPolicy === 'Never',
    origin: type === 'size' || type === 'room' ? originOf(pod, subject) : undefined,
    oldPod: mayBeSurge ? oldPodInTheWay(pod, shelf, snapshot) : null,
  };
}

/** Where a request comes from, if the template's containers would not show it. */
function originOf({ metadata, spec }: Pod, resource: string): string | undefined {
  const running = effectiveRequests({
    ...spec,
    initContainers: spec.initContainers.filter(isSidecar),
  });
  if ((effectiveRequests(spec)[resource] ?? 0) > (running[resource] ?? 0)) {
    const [largest] = spec.initContainers
      .filter((container) => !isSidecar(container))
      .sort((a, b) => (requestsOf(b)[resource] ?? 0) - (requestsOf(a)[resource] ?? 0));
    return `for init container ${largest?.name}`;
  }
  const defaults = metadata.annotations[LIMIT_RANGER]?.split(';') ?? [];
  const isDefaulted = spec.containers.every(({ name }) =>
    defaults.some(
      (note) => note.includes(resource) && note.endsWith(`request for container ${name}`),
    ),
  );
  return isDefaulted ? 'a LimitRange default' : undefined;
}

/** A rollout that starts a pod before it stops one can wait for the place of the pod it replaces. */
function oldPodInTheWay(pod: Pod, { nearest: node }: Shelf, snapshot: Snapshot): string | null {
  const subject = subjectOf(pod);
  const old = podsOn(node.metadata.name, snapshot).find(
    (other) =>
      other.status.phase === 'Running' &&
      !other.metadata.deletionTimestamp &&
      controllerOf(other)?.name !== controllerOf(pod)?.name &&
      subjectOf(other) === subject,
  );
  if (!old) return null;
  return fitsWithout(pod, [old], node, snapshot) ? old.metadata.name : null;
}

function fitsWithout(pod: Pod, others: Pod[], node: Node, snapshot: Snapshot): boolean {
  const moves = new Moves(snapshot);
  for (const other of others) moves.remove({ pod: other, node });
  return constraintsOf(pod, snapshot, moves).every((each) => each.allows(node));
}

/** A Terminating pod keeps its requests and ports for as long as it is there. */
function leaversInTheWay(
  pod: Pod,
  { constraint, nearest }: Shelf,
  isMeant: (msPastDeadline: number) => boolean,
  snapshot: Snapshot,
): Pod[] {
  if (!HELD_BY_A_POD.has(constraint.type)) return [];
  const leavers = podsOn(nearest.metadata.name, snapshot)
    .filter(
      ({ metadata: { deletionTimestamp: deadline } }) =>
        deadline && isMeant(snapshot.now - Date.parse(deadline)),
    )
    .filter((other) => !isFinished(other))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  return leavers[0] && fitsWithout(pod, leavers, nearest, snapshot) ? leavers : [];
}

export function overstayerIn(pod: Pod, shelf: Shelf, snapshot: Snapshot): Pod | undefined {
  return leaversInTheWay(pod, shelf, (ms) => ms > STOPS_WITHIN_MS, snapshot)[0];
}

/** Those that are within their grace period, if their going is enough. */
export function stoppingIn(pod: Pod, shelf: Shelf, snapshot: Snapshot): Pod[] {
  return leaversInTheWay(pod, shelf, (ms) => ms <= STOPS_WITHIN_MS, snapshot);
}
