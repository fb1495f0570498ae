import type { Node } from '../cluster/objects/node.ts';
import { controllerOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { isDown, isOutOfService } from '../diagnosis/deletions/dead-node.ts';
import { holdOn, podsToEvict } from '../diagnosis/drains/remaining.ts';
import { shellWord } from '../text/phrases.ts';
import type { Concern } from './concern.ts';
import {
  downConcern,
  hasEmptyDir,
  lateConcern,
  lossConcerns,
  protectionConcern,
  refusalConcern,
} from './evictions.ts';
import { getsSurgeNode, isNeverDrained, keeperOf, timeLimitOn } from './keeper.ts';
import { outcomeOf } from './outcome.ts';
import { replacementConcerns } from './replacements.ts';
import type { Target } from './target.ts';

/** One node's drain from the cluster as it is: by `kubectl drain`, or in an upgrade by the node's own drainer. */
export function checkDrain(
  node: Node,
  target: Target,
  snapshot: Snapshot,
): { pods: number; concerns: Concern[] } {
  const isUpgrade = target.node === undefined;
  const drainer = isUpgrade ? keeperOf(node) : undefined;
  if (drainer && isNeverDrained(node, snapshot)) return { pods: 0, concerns: [] };
  const surge = target.surge === true || (isUpgrade && getsSurgeNode(node, snapshot));
  const pods = podsToEvict(node, snapshot, drainer);
  if (pods.length > 0 && isDown(node) && !isOutOfService(node)) {
    return { pods: pods.length, concerns: [downConcern(node, pods)] };
  }

  const living = pods.filter((pod) => !pod.metadata.deletionTimestamp);
  const holds = living.map((pod) => ({ pod, hold: holdOn(pod, snapshot) }));
  const evictable = holds.filter(({ hold }) => !hold).map(({ pod }) => pod);
  const concerns = [
    ...holds.map(({ pod, hold }) => hold && refusalConcern({ pod, hold }, node)),
    ...pods.map((pod) => lateConcern(pod, node, snapshot)),
    ...living.map((pod) => protectionConcern(pod, node, drainer, snapshot)),
    ...living.flatMap((pod) => lossConcerns(pod, node)),
    ...replacementConcerns(outcomeOf(evictable, node, snapshot, surge), isUpgrade),
  ].filter((concern) => concern !== undefined);
  return {
    pods: pods.length,
    concerns: drainer ? concerns.map((one) => withinLimit(one, node, snapshot)) : concerns,
  };
}

/** A drain with a time limit cannot stick. It waits that long, and then the pods go with the node. */
function withinLimit(concern: Concern, node: Node, snapshot: Snapshot): Concern {
  const limit = concern.severity === 'critical' && timeLimitOn(node, snapshot);
  if (!limit) return concern;
  const title = `${concern.title}, until the drain is cut short after ${limit}`;
  return { ...concern, severity: 'warning', title, mayPass: false };
}

/** With each flag that kubectl would refuse to start without, and no other. */
export function drainCommand(node: Node, snapshot: Snapshot): string {
  const pods = podsToEvict(node, snapshot);
  return [
    `kubectl drain ${shellWord(node.metadata.name)} --ignore-daemonsets`,
    pods.some(hasEmptyDir) && '--delete-emptydir-data',
    !pods.every(controllerOf) && '--force',
  ]
    .filter(Boolean)
    .join(' ');
}
