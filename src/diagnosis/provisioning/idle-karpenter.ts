/** A Karpenter that has nothing to plan, and so neither makes a claim nor refuses. */
import { NODE_POOL_LABEL, NodeClaims, NodePools } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { obstaclesOn } from '../scheduling/fit.ts';
import { explainStoppedController, isKarpenterRunning } from './controller.ts';
import type { Account } from './karpenter-events.ts';
import { growsOnDemand } from './pools.ts';
import { matchOf } from './requirements.ts';

/** A dump of Karpenter's kinds shows that there is no pool only by holding a class and nothing else. */
function hasNoPool(snapshot: Snapshot): boolean {
  if (snapshot.list(NodePools).length > 0) return false;
  if (snapshot.sees(NodePools)) return true;
  return (
    snapshot.origin === 'dump' &&
    snapshot.resources().some(({ kind }) => kind.endsWith('NodeClass')) &&
    snapshot.list(NodeClaims).length === 0 &&
    !snapshot.list(Nodes).some(({ metadata }) => NODE_POOL_LABEL in metadata.labels)
  );
}

export function explainNoPool(snapshot: Snapshot): Blocker | undefined {
  return snapshot.memo(hasNoPool) && isKarpenterRunning(snapshot)
    ? because('no-node-pool', { certain: snapshot.sees(NodePools) })
    : undefined;
}

/** The pool that would take the pod, were it not of a fixed size or on its way out. */
export function explainClosedPool(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const pool = snapshot
    .list(NodePools)
    .find((each) => !growsOnDemand(each) && matchOf(pod, each, snapshot).conflicts.length === 0);
  if (!pool) return undefined;
  const { name, deletionTimestamp } = pool.metadata;
  const replicas = deletionTimestamp ? undefined : pool.spec.replicas;
  return because('pool-does-not-grow', { pool: name, replicas });
}

/** Karpenter's simulation places the pod on a node that is there, and the scheduler does not. */
export function explainDisagreement(
  pod: Pod,
  { existingNode }: Account,
  snapshot: Snapshot,
): Blocker | undefined {
  const node = snapshot.get(Nodes, existingNode);
  // The last word of a Karpenter that has stopped may be an hour old.
  if (!node || explainStoppedController(snapshot)) return undefined;
  const obstacles = obstaclesOn(pod, node, snapshot).map(({ text }) => text);
  return because('karpenter-expects-fit', { node: existingNode, obstacles });
}
