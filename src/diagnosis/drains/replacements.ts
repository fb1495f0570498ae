import { type Node, Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { constraintsOf } from '../scheduling/fit.ts';
import { Moves } from '../scheduling/moves.ts';

/**
 * Where a copy of each pod would be scheduled, one after the other, up to the first that fits
 * nowhere but on its own node. With `evicted`, each pod is gone before its copy is placed.
 */
export function placeCopies(
  pods: readonly Pod[],
  snapshot: Snapshot,
  { evicted }: { evicted: boolean },
): Node[] {
  const nodes: Node[] = [];
  const moves = new Moves(snapshot);
  for (const pod of pods) {
    const own = snapshot.get(Nodes, pod.spec.nodeName);
    if (evicted && own) moves.remove({ pod, node: own });
    // Under a name of its own, a copy is not tied to the original's ephemeral volumes.
    const copy = { ...pod, metadata: { ...pod.metadata, name: `${pod.metadata.name}-copy` } };
    const constraints = constraintsOf(copy, snapshot, moves);
    const node = snapshot
      .list(Nodes)
      .find((one) => one !== own && constraints.every((constraint) => constraint.allows(one)));
    if (!node) break;
    nodes.push(node);
    moves.replace(pod, node);
  }
  return nodes;
}
