import { type Event, Events } from '../cluster/objects/event.ts';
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

function podsByNode(snapshot: Snapshot): Map<string | undefined, Pod[]> {
  return groupBy(snapshot.list(Pods), (pod) => pod.spec.nodeName);
}

/** Every pod bound to a node, finished ones included. */
export function podsOn(nodeName: string, snapshot: Snapshot): readonly Pod[] {
  return snapshot.memo(podsByNode).get(nodeName) ?? [];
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
