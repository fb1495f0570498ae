import { type Event, Events } from '../cluster/objects/event.ts';
import type { Kind } from '../cluster/objects/kind.ts';
import { type KubeObject, refOf } from '../cluster/objects/object.ts';
import { type Pod, Pods } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * The objects of a kind that pass a test of their own fields. A live cluster keeps the answer current,
 * so asking costs a check nothing. Call this once, at the top of a module.
 */
export function thoseThat<O extends KubeObject>(
  test: (object: O) => unknown,
): <T extends O>(kind: Kind<T>, snapshot: Snapshot) => readonly T[] {
  const keyOf = (object: O): true | undefined => (test(object) ? true : undefined);
  return (kind, snapshot) => snapshot.having(kind, keyOf, true);
}

/** `thoseThat`, for pods. */
export function podsThat(test: (pod: Pod) => unknown): (snapshot: Snapshot) => readonly Pod[] {
  const passing = thoseThat(test);
  return (snapshot) => passing(Pods, snapshot);
}

const nodeNameOf = (pod: Pod): string | undefined => pod.spec.nodeName;

/** Every pod bound to a node, finished ones included. */
export function podsOn(nodeName: string, snapshot: Snapshot): readonly Pod[] {
  return snapshot.having(Pods, nodeNameOf, nodeName);
}

/** When an event last happened. The two event APIs keep that in different fields. */
export function lastSeen(event: Event): number {
  const { series, lastTimestamp, eventTime, metadata } = event;
  return (
    Date.parse(
      series.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? '',
    ) || 0
  );
}

function eventsByObject(snapshot: Snapshot): Map<string, Event[]> {
  return groupBy(snapshot.list(Events), ({ involvedObject: { kind = '', name = '', namespace } }) =>
    refOf({ kind, metadata: { name, namespace } }),
  );
}

/** An object's events, newest first, without those of an earlier object of the same name. */
export function eventsOf(object: KubeObject, snapshot: Snapshot): Event[] {
  const { uid, name } = object.metadata;
  // A kubelet puts its node's name where the UID belongs.
  const isOwn = ({ involvedObject: about }: Event): boolean =>
    !about.uid || !uid || about.uid === uid || about.uid === name;
  const events = snapshot.memo(eventsByObject).get(refOf(object)) ?? [];
  return events.filter(isOwn).sort((a, b) => lastSeen(b) - lastSeen(a));
}

export function latestWarning(object: KubeObject, snapshot: Snapshot): Event | undefined {
  return eventsOf(object, snapshot).find((event) => event.type === 'Warning');
}
