import type { Node } from '../../cluster/objects/node.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';

/**
 * How far each kind of obstacle puts a node from being the one that a pod was meant for. A pod's
 * volume and selector say where it belongs; a full node is only full today.
 */
export const DISTANCE = {
  volume: 20_000,
  label: 2000,
  device: 1000,
  taint: 200,
  size: 50,
  down: 24,
  cordon: 20,
  affinity: 6,
  'anti-affinity': 5,
  spread: 4,
  port: 3,
  slots: 2,
  room: 1,
} as const;

export type ObstacleType = keyof typeof DISTANCE;

/** One thing that a pod needs of a node. */
export interface Constraint {
  type: ObstacleType;
  /** Equal for constraints of one type that allow the same nodes. */
  key: string;
  /** What is needed, such as `disktype=ssd` or `2 cpu`. */
  wants: string;
  /** The label key, resource or topology key that it is about. */
  subject?: string;
  /** `at` is the node's place in the snapshot's list, which makes a pass over all nodes faster. */
  allows(node: Node, at?: number): boolean;
  /** Completes "worker-1 …" for a node that is not allowed. */
  lack(node: Node): string;
  /** The least that would get the pod past this on that node. */
  change(node: Node): string;
  /** Between 0 and 1: tells apart nodes that fail alike. */
  shortfall?(node: Node, at?: number): number;
}

/** A cache that lasts as long as a snapshot. */
export function perSnapshot<V, K = string>(): (snapshot: Snapshot, key: K, build: () => V) => V {
  const newCache = (): Map<K, V> => new Map();
  return (snapshot, key, build) => {
    const cache = snapshot.memo(newCache);
    let value = cache.get(key);
    if (value === undefined) cache.set(key, (value = build()));
    return value;
  };
}

export function lazily<T extends object>(build: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= build());
}
