import type { Node } from '../../cluster/objects/node.ts';
import { namesOf } from '../../cluster/objects/object.ts';
import type { Pod, PodSpec } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { nodesThatFit } from '../../diagnosis/scheduling/fit.ts';
import { survey } from '../../diagnosis/scheduling/survey.ts';
import { listed } from '../../text/phrases.ts';
import type { Situation } from '../remedy.ts';

/** The pod for whose sake the chain reached this link. */
export function podBehind({ chain, link }: Situation): Pod | undefined {
  const above = chain.links.slice(0, chain.links.indexOf(link) + 1);
  return above.findLast(({ object }) => object.kind === 'Pod')?.object as Pod | undefined;
}

/** The nodes that the pod would fit with another spec, or what would still be in its way. */
export function fitWith(pod: Pod, spec: PodSpec, snapshot: Snapshot): Node[] | string {
  const changed = { ...pod, spec };
  const nodes = nodesThatFit(changed, snapshot);
  if (nodes.length > 0) return nodes;
  const { shelves, obstacles } = survey(changed, snapshot);
  const nearest = shelves[0]?.nearest.metadata.name;
  if (!nearest) return 'No node can be seen, so whether the pod would fit is unknown.';
  return `The pod would still fit no node: ${nearest} ${listed(obstacles.map(({ text }) => text))}.`;
}

export function willFit(nodes: Node[]): string {
  return `The new pod will fit ${listed(namesOf(nodes))}.`;
}
