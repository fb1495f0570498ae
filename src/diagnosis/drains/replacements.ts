import type { Node } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { nodesThatFit } from '../scheduling/fit.ts';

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
  let cluster = snapshot;
  for (const pod of pods) {
    if (evicted) cluster = cluster.with([{ object: pod, removed: true }]);
    const metadata = {
      ...pod.metadata,
      name: `${pod.metadata.name}-copy-${nodes.length}`,
      uid: undefined,
    };
    const node = nodesThatFit({ ...pod, metadata }, cluster).find(
      (candidate) => candidate.metadata.name !== pod.spec.nodeName,
    );
    if (!node) break;
    nodes.push(node);
    const copy: Pod = { ...pod, metadata, spec: { ...pod.spec, nodeName: node.metadata.name } };
    cluster = cluster.with([{ object: copy }]);
  }
  return nodes;
}
