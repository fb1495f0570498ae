/**
 * The scheduler's filters, worked out from the objects. The pod need not exist, and its `nodeName`
 * is ignored; every pod that is bound in the snapshot takes up room, so remove one to move it.
 */
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Constraint, DISTANCE, type ObstacleType, perSnapshot } from './constraint.ts';
import { labelConstraints } from './node-labels.ts';
import type { Moves } from './moves.ts';
import { affinityConstraints } from './pod-affinity.ts';
import { roomConstraints } from './room.ts';
import { spreadConstraints } from './spread.ts';
import { taintConstraints } from './taints.ts';
import { volumeConstraints } from './volumes.ts';

export interface Obstacle {
  type: ObstacleType;
  /** Completes "worker-1 …". */
  text: string;
  constraint: Constraint;
}

/** The most telling first. With `moves` they are not the snapshot's own, so keep them from `ruledOutBy`. */
export function constraintsOf(pod: Pod, snapshot: Snapshot, moves?: Moves): Constraint[] {
  return [
    ...volumeConstraints(pod, snapshot),
    ...labelConstraints(pod.spec),
    ...taintConstraints(pod.spec),
    ...roomConstraints(pod.spec, snapshot, moves),
    ...affinityConstraints(pod, snapshot, moves),
    ...spreadConstraints(pod, snapshot, moves),
  ].sort((a, b) => DISTANCE[b.type] - DISTANCE[a.type]);
}

export function obstaclesAmong(constraints: readonly Constraint[], node: Node): Obstacle[] {
  const obstacles = constraints
    .filter((constraint) => !constraint.allows(node))
    .map((constraint) => ({ type: constraint.type, text: constraint.lack(node), constraint }));
  // Replicas that avoid each other would be told twice, once from each side.
  return obstacles.filter(({ text }, at) => obstacles.findIndex((one) => one.text === text) === at);
}

/** Everything that keeps a pod off a node, where the scheduler reports only the first. */
export function obstaclesOn(pod: Pod, node: Node, snapshot: Snapshot): Obstacle[] {
  return obstaclesAmong(constraintsOf(pod, snapshot), node);
}

export function idOf({ type, key }: Constraint): string {
  return `${type} ${key}`;
}

const verdicts = perSnapshot<Uint8Array>();

/** For each node in the snapshot's order, 1 if the constraint rules it out. Shared between pods. */
export function ruledOutBy(constraint: Constraint, snapshot: Snapshot): Uint8Array {
  return verdicts(snapshot, idOf(constraint), () => {
    const nodes = snapshot.list(Nodes);
    const ruledOut = new Uint8Array(nodes.length);
    nodes.forEach((node, at) => {
      if (!constraint.allows(node, at)) ruledOut[at] = 1;
    });
    return ruledOut;
  });
}

export function nodesAllowedBy(constraints: readonly Constraint[], snapshot: Snapshot): Node[] {
  const all = constraints.map((constraint) => ruledOutBy(constraint, snapshot));
  return snapshot.list(Nodes).filter((_, at) => all.every((ruledOut) => !ruledOut[at]));
}

/** Takes for granted that the pod's claims exist and can bind. */
export function nodesThatFit(pod: Pod, snapshot: Snapshot): Node[] {
  return nodesAllowedBy(constraintsOf(pod, snapshot), snapshot);
}
