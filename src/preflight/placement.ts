/** The scheduler's choice of a node for a replacement. The scheduling model says which nodes it may choose. */
import { type Node, Nodes } from '../cluster/objects/node.ts';
import { type Pod, Pods } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import {
  type Constraint,
  type ObstacleType,
  perSnapshot,
} from '../diagnosis/scheduling/constraint.ts';
import { constraintsOf, idOf } from '../diagnosis/scheduling/fit.ts';
import type { Moves } from '../diagnosis/scheduling/moves.ts';
import type { Placed } from '../diagnosis/scheduling/placed.ts';
import { type Room, roomOn } from '../diagnosis/scheduling/room.ts';

/** One drain, as far as it has come. */
export interface Scene {
  snapshot: Snapshot;
  /** The node that is being drained. */
  node: Node;
  moves: Moves;
}

/** These depend on the pods of other nodes too. */
const ACROSS_NODES = new Set<ObstacleType>(['affinity', 'anti-affinity', 'spread']);
/** These pass when pods leave. */
const CROWDING = new Set<ObstacleType>(['room', 'slots', 'port', 'anti-affinity', 'spread']);
/** Each try is a simulation of its own. */
const MOST_PREEMPTION_TRIES = 20;

/** A replacement gets a new claim for each ephemeral volume, which ties it to no place. */
export function replacementOf(pod: Pod): Pod {
  const volumes = pod.spec.volumes.filter(({ ephemeral }) => !ephemeral);
  return volumes.length === pod.spec.volumes.length
    ? pod
    : { ...pod, spec: { ...pod.spec, volumes } };
}

export function needsOf(pod: Pod, { snapshot, moves }: Scene): Constraint[] {
  return constraintsOf(replacementOf(pod), snapshot, moves);
}

export function suits(needs: readonly Constraint[], node: Node): boolean {
  return needs.every((need) => need.allows(node));
}

/** The scheduler's default score, LeastAllocated. */
function emptiness({ allocatable, requested }: Room): number {
  const free = (resource: string): number =>
    1 - (requested[resource] ?? 0) / (allocatable[resource] || 1);
  return free('cpu') + free('memory');
}

function emptiestOf(nodes: readonly Node[], snapshot: Snapshot, moves?: Moves): Node[] {
  return nodes
    .map((node) => ({ node, score: emptiness(roomOn(node, snapshot, moves)) }))
    .sort((a, b) => b.score - a.score)
    .map(({ node }) => node);
}

function emptiestFirst(snapshot: Snapshot): Node[] {
  return emptiestOf(snapshot.list(Nodes), snapshot);
}

const shortlists = perSnapshot<{ nodes: Node[]; tried: number }>();

/**
 * The nodes that may meet these needs, emptiest first. All drains share one list for equal needs
 * and extend it only as far as they read, so a node is ruled out once, and not once for each pod.
 */
function* shortlist(needs: Constraint[], { snapshot, moves }: Scene): Generator<Node> {
  const all = snapshot.memo(emptiestFirst);
  const list = shortlists(snapshot, needs.map(idOf).join('\n'), () => ({ nodes: [], tried: 0 }));
  for (let at = 0; ; at++) {
    while (at === list.nodes.length && list.tried < all.length) {
      const node = all[list.tried++] as Node;
      // What this drain has done to a node says nothing of it in the next.
      if (moves.rooms.has(node) || suits(needs, node)) list.nodes.push(node);
    }
    const node = list.nodes[at];
    if (!node) return;
    yield node;
  }
}

/** The emptiest node that fits, other than the drained one. */
export function nodeFor(needs: Constraint[], scene: Scene): Node | undefined {
  const { snapshot, moves } = scene;
  const candidates = [...moves.rooms.keys()].filter((node) => node !== scene.node);
  for (const node of shortlist(
    needs.filter(({ type }) => !ACROSS_NODES.has(type)),
    scene,
  )) {
    if (node === scene.node || moves.rooms.has(node) || !suits(needs, node)) continue;
    candidates.push(node);
    break;
  }
  return emptiestOf(candidates, snapshot, moves).find((node) => suits(needs, node));
}

export function priorityOf(pod: Pod): number {
  return pod.spec.priority ?? 0;
}

function lowestPriority(snapshot: Snapshot): number {
  return snapshot.list(Pods).reduce((lowest, pod) => Math.min(lowest, priorityOf(pod)), Infinity);
}

/** Removes the fewest pods of lower priority from one node that let this pod fit there. */
export function preempt(
  pod: Pod,
  needs: Constraint[],
  scene: Scene,
): { node: Node; victims: Placed[] } | undefined {
  const { snapshot, moves } = scene;
  if (pod.spec.preemptionPolicy === 'Never' || priorityOf(pod) <= snapshot.memo(lowestPriority))
    return undefined;

  const fixed = needs.filter(({ type }) => !CROWDING.has(type) && !ACROSS_NODES.has(type));
  let tries = 0;
  for (const node of shortlist(fixed, scene)) {
    const lower = roomOn(node, snapshot)
      .pods.filter((other) => priorityOf(other) < priorityOf(pod) && !moves.gone.has(other))
      .sort((a, b) => priorityOf(b) - priorityOf(a))
      .map((other) => ({ pod: other, node }));
    if (node === scene.node || lower.length === 0) continue;
    if (++tries > MOST_PREEMPTION_TRIES) break;

    const fits = (): boolean => suits(needsOf(pod, scene), node);
    for (const one of lower) moves.remove(one);
    const helps = fits();
    const victims = lower.filter((one) => {
      moves.restore(one);
      if (!helps || fits()) return false;
      moves.remove(one);
      return true;
    });
    if (helps) return { node, victims };
  }
  return undefined;
}
