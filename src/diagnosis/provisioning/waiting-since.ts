import type { Event } from '../../cluster/objects/event.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { eventsOf } from '../indexes.ts';

/** The prefix of Kueue's labels, and of the gates at which it holds pods while their queue is full. */
export const KUEUE = 'kueue.x-k8s.io/';

/** When the first of some events first happened. */
export function firstSeen(events: readonly Event[]): string | undefined {
  return events
    .flatMap(
      (event) => event.firstTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp ?? [],
    )
    .sort()[0];
}

/** Since when a provisioner could have acted for a pod. */
export function waitingSince(pod: Pod, snapshot: Snapshot): number {
  const { labels, creationTimestamp } = pod.metadata;
  // PodScheduled is False at a gate too, and keeps its time when the gate is lifted.
  const wasQueued = Object.keys(labels).some((key) => key.startsWith(KUEUE));
  const refusals = wasQueued
    ? eventsOf(pod, snapshot).filter(({ reason }) => reason === 'FailedScheduling')
    : [];
  const since = firstSeen(refusals) ?? conditionOf(pod, 'PodScheduled')?.lastTransitionTime;
  return Date.parse(since ?? creationTimestamp ?? '') || 0;
}

/** Oldest first: that one has had the most time to become usable. */
export function nodesSince(start: number, nodes: readonly Node[]): Node[] {
  const joinedAt = ({ metadata }: Node): number => Date.parse(metadata.creationTimestamp ?? '');
  return nodes.filter((node) => joinedAt(node) > start).sort((a, b) => joinedAt(a) - joinedAt(b));
}
