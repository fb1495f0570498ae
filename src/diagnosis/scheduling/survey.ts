import { type Node, Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Constraint, DISTANCE, perSnapshot } from './constraint.ts';
import { constraintsOf, idOf, type Obstacle, obstaclesAmong, ruledOutBy } from './fit.ts';

/** The nodes whose most telling obstacle is the same. */
export interface Shelf {
  constraint: Constraint;
  count: number;
  nearest: Node;
  distance: number;
}

/** How every node fails a pod. */
export interface Survey {
  constraints: Constraint[];
  /** The nearest first. Empty when a node fits, or there is none. */
  shelves: Shelf[];
  /** All of those on the nearest node. */
  obstacles: Obstacle[];
}

const surveys = perSnapshot<Survey>();

/** Pods with the same needs share one survey. */
export function survey(pod: Pod, snapshot: Snapshot): Survey {
  const constraints = constraintsOf(pod, snapshot);
  return surveys(snapshot, constraints.map(idOf).join('\n'), () => {
    const shelves = shelve(constraints, snapshot);
    const obstacles = shelves[0] ? obstaclesAmong(constraints, shelves[0].nearest) : [];
    return { constraints, shelves, obstacles };
  });
}

export function shelve(constraints: Constraint[], snapshot: Snapshot): Shelf[] {
  const nodes = snapshot.list(Nodes);
  const distances = new Float64Array(nodes.length);
  const shelfOf = new Int32Array(nodes.length).fill(-1);
  constraints.forEach((constraint, shelf) => {
    const ruledOut = ruledOutBy(constraint, snapshot);
    const step = DISTANCE[constraint.type];
    for (let at = ruledOut.indexOf(1); at >= 0 && at < nodes.length; at++) {
      if (!ruledOut[at]) continue;
      distances[at] = (distances[at] ?? 0) + step;
      if (shelfOf[at] === -1) shelfOf[at] = shelf;
    }
  });
  if (shelfOf.includes(-1)) return [];

  const shelves: Shelf[] = [];
  nodes.forEach((node, at) => {
    const index = shelfOf[at] ?? 0;
    const constraint = constraints[index] as Constraint;
    const shelf = (shelves[index] ??= { constraint, count: 0, nearest: node, distance: Infinity });
    shelf.count++;
    let distance = distances[at] ?? 0;
    if (distance > shelf.distance) return;
    distance += (constraint.shortfall?.(node, at) ?? 0) / 2;
    // By name among equals, so that the order in which nodes were read changes nothing.
    const isFirst = distance === shelf.distance && node.metadata.name < shelf.nearest.metadata.name;
    if (distance < shelf.distance || isFirst) Object.assign(shelf, { nearest: node, distance });
  });
  return shelves.filter(Boolean).sort((a, b) => a.distance - b.distance);
}
