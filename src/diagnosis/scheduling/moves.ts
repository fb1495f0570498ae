import type { Node } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import type { Placed } from './placed.ts';
import { addTo, effectiveRequests } from './requests.ts';
import { type Room, roomOn } from './room.ts';

/**
 * Pods that have left their nodes, and their replacements. Unlike `snapshot.with`, this keeps the
 * snapshot's indexes, so a move costs the same in a cluster of any size. Constraints remember what
 * they have counted, so make new ones after each move.
 */
export class Moves {
  /** Of the nodes that a move has touched. */
  readonly rooms = new Map<Node, Room>();
  readonly gone = new Set<Pod>();
  readonly arrived: Placed[] = [];
  readonly #replacements = new Map<Pod, Placed>();

  constructor(
    private readonly snapshot: Snapshot,
    /** A node that is being drained, though the snapshot does not show it. */
    readonly cordoned?: Node,
  ) {}

  remove({ pod, node }: Placed): void {
    this.gone.add(pod);
    this.#count(pod, node, -1);
  }

  /** Takes back a removal. */
  restore({ pod, node }: Placed): void {
    this.gone.delete(pod);
    this.#count(pod, node, 1);
  }

  /** Puts a copy of a pod on a node. */
  replace(original: Pod, node: Node): void {
    const placed = { pod: { ...original }, node };
    this.arrived.push(placed);
    this.#replacements.set(original, placed);
    this.#count(placed.pod, node, 1);
  }

  /** Where these pods, or their replacements, are now. */
  follow(placed: readonly Placed[]): Placed[] {
    return placed.flatMap((one) =>
      this.gone.has(one.pod) ? (this.#replacements.get(one.pod) ?? []) : one,
    );
  }

  #count(pod: Pod, node: Node, sign: 1 | -1): void {
    const { allocatable, requested, pods } = roomOn(node, this.snapshot, this);
    this.rooms.set(node, {
      allocatable,
      requested: addTo({ ...requested }, effectiveRequests(pod.spec), sign),
      pods: sign > 0 ? [...pods, pod] : pods.filter((other) => other !== pod),
    });
  }
}
