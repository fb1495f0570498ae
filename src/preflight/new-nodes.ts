/** Whether an auto-provisioner would add a node for a replacement that fits none. */
import { NODE_POOL_LABEL, type NodePool, NodePools } from '../cluster/objects/karpenter.ts';
import { CONTROL_PLANE_LABEL, MASTER_LABEL, type Node } from '../cluster/objects/node.ts';
import { controllerOf } from '../cluster/objects/object.ts';
import type { Pod } from '../cluster/objects/pod.ts';
import { type Blocker, waitingOn } from '../diagnosis/blocker.ts';
import { subjectOf } from '../diagnosis/owners.ts';
import {
  explainStoppedController,
  hasClusterAutoscaler,
} from '../diagnosis/provisioning/controller.ts';
import { explainLimit } from '../diagnosis/provisioning/limits.ts';
import { explainUnreadyPool, poolsFor } from '../diagnosis/provisioning/pools.ts';
import type { Match } from '../diagnosis/provisioning/requirements.ts';
import type { Amounts } from '../diagnosis/quantity.ts';
import {
  type Constraint,
  type ObstacleType,
  perSnapshot,
} from '../diagnosis/scheduling/constraint.ts';
import { addTo, effectiveRequests } from '../diagnosis/scheduling/requests.ts';
import { roomOn } from '../diagnosis/scheduling/room.ts';
import { requireKind } from './coverage.ts';
import { replacementOf, type Scene, suits } from './placement.ts';

export type Provisioner = 'Karpenter' | 'cluster-autoscaler';

export type Growth =
  { node: Node; by: Provisioner; refusal?: undefined } | { node?: undefined; refusal?: Blocker };

/** Karpenter picks a machine to suit the pod, so only where the machine stands can rule it out. */
const OF_PLACE = new Set<ObstacleType>([
  'volume',
  'label',
  'affinity',
  'anti-affinity',
  'spread',
  'port',
]);

const pools = perSnapshot<Match[]>();

/** The nodes that are added during one drain. Each is like the drained node, and in its zone. */
export class NewNodes {
  readonly #ofKarpenter: Node[] = [];
  readonly #asked = new Map<NodePool, Amounts>();
  #count = 0;

  constructor(private readonly scene: Scene) {}

  /** Adds a node, with the DaemonSet pods that it would get, for any replacement to use. */
  add(twin = this.#twin()): Node {
    const { node, snapshot, moves } = this.scene;
    moves.rooms.set(twin, roomOn(twin, snapshot));
    for (const pod of roomOn(node, snapshot).pods) {
      if (controllerOf(pod)?.kind === 'DaemonSet') moves.replace(pod, twin);
    }
    return twin;
  }

  /** `refusal` is why a pool that allows the pod would still make no machine. */
  growFor(pod: Pod, needs: Constraint[]): Growth {
    const { node, snapshot } = this.scene;
    const ofKarpenter = this.#byKarpenter(pod, needs);
    if (ofKarpenter.node || ofKarpenter.refusal) return ofKarpenter;

    const isMaster =
      CONTROL_PLANE_LABEL in node.metadata.labels || MASTER_LABEL in node.metadata.labels;
    const twin = this.#twin();
    if (isMaster || !hasClusterAutoscaler(snapshot) || !suits(needs, twin)) return {};
    return { node: this.add(twin), by: 'cluster-autoscaler' };
  }

  #byKarpenter(pod: Pod, needs: Constraint[]): Growth {
    const { snapshot } = this.scene;
    const key = JSON.stringify([
      subjectOf(pod),
      needs.filter(({ type }) => type === 'volume' || type === 'label').map(({ wants }) => wants),
    ]);
    const matches = pools(snapshot, key, () => poolsFor(replacementOf(pod), snapshot));
    // Unseen pools make the verdict unknown. To call it blocked would be a guess.
    const isUnseen =
      NODE_POOL_LABEL in this.scene.node.metadata.labels && !requireKind(NodePools, snapshot);
    if (matches.length === 0 && !isUnseen) return {};
    const ofPlace = needs.filter(({ type }) => OF_PLACE.has(type));
    // Its size is open, so it offers no room: each further pod has to pass the pool's limits too.
    const twin = this.#twin();
    const sealed = { ...twin, status: { ...twin.status, allocatable: { pods: '0' } } };
    const node = [...this.#ofKarpenter, sealed].find((one) => suits(ofPlace, one));
    if (!node) return {};
    if (isUnseen) return { node, by: 'Karpenter' };

    let refusal = explainStoppedController(snapshot);
    for (const match of refusal ? [] : matches) {
      const { pool } = match;
      // Karpenter packs the pods that are pending together onto as few machines as it can.
      const asked = addTo({ ...this.#asked.get(pool) }, effectiveRequests(pod.spec));
      const fault =
        explainUnreadyPool(pool, snapshot) ?? explainLimit(match, asked, undefined, snapshot);
      if (fault) {
        refusal ??= waitingOn(pool, { explain: () => fault });
        continue;
      }
      this.#asked.set(pool, asked);
      if (!this.#ofKarpenter.includes(node)) this.#ofKarpenter.push(node);
      return { node, by: 'Karpenter' };
    }
    return { refusal };
  }

  #twin(): Node {
    const { node } = this.scene;
    const name = `new node ${++this.#count}`;
    const labels = { ...node.metadata.labels, 'kubernetes.io/hostname': name };
    // These taints tell of the old node's state, and not of whom such nodes are for.
    const taints = node.spec.taints.filter(
      ({ key }) => !/^(node\.kubernetes\.io\/|karpenter\.sh\/disrupt|ToBeDeleted)/.test(key),
    );
    return {
      ...node,
      metadata: { ...node.metadata, name, labels },
      spec: { ...node.spec, unschedulable: false, taints },
    };
  }
}
