import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { placeCopies } from '../../diagnosis/drains/replacements.ts';
import { plural } from '../../text/phrases.ts';
import type { Blockage } from './blockage.ts';

/** How many of the healthy pods that must leave can be counted on to come back elsewhere. */
export function replaceable({ members, ready }: Blockage, snapshot: Snapshot): number {
  // What keeps one replica down would keep a new one down too.
  if (!members.every(isReady)) return 0;
  return placeCopies(ready.filter(controllerOf), snapshot, { evicted: true }).length;
}

/** What an approver must know before healthy pods are let go. */
export function outlook(blockage: Blockage, left: number, replaced: number): string {
  const { members, ready, tally } = blockage;
  const all = Math.max(members.length, tally.expected);
  const count = `${left} of ${plural(all, 'replica')} will be left running`;
  const bare = ready.find((pod) => !controllerOf(pod));
  if (bare)
    return `${count}. Nothing will recreate ${bare.metadata.name}, which has no controller.`;
  if (replaced < ready.length) {
    return `${count}, and it may stay so: no healthy replacement is in sight.`;
  }
  return ready.length > 0 ? `${count} until a replacement is Ready.` : `${count}, as now.`;
}
