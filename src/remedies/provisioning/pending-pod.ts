import type { Pod } from '../../cluster/objects/pod.ts';
import type { Situation } from '../remedy.ts';

/** The pod for whose sake the chain reached this link. */
export function podBehind({ chain, link }: Situation): Pod | undefined {
  const above = chain.links.slice(0, chain.links.indexOf(link) + 1);
  return above.findLast(({ object }) => object.kind === 'Pod')?.object as Pod | undefined;
}
