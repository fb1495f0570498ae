import { type NodeClaim, NodeClaims } from '../../cluster/objects/karpenter.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isTrue, refOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { attachmentsOn, explainStillAttached } from '../deletions/attachments.ts';
import { explainDrain } from '../drains/drain.ts';
import { latestWarning } from '../indexes.ts';
import { nodeOf } from './claims.ts';
import { explainStoppedController } from './controller.ts';

const TERMINATION_FINALIZER = 'karpenter.sh/termination';

export function findDeletingClaims(snapshot: Snapshot): Symptom[] {
  return snapshot
    .list(NodeClaims)
    .filter(({ metadata }) => metadata.deletionTimestamp)
    .map((claim) => symptom('nodeclaim-not-deleted', claim, claim.metadata.deletionTimestamp));
}

/** Karpenter drains the node, waits for its volumes, terminates the machine, and only then lets go. */
export function explainDeletingClaim(claim: NodeClaim, snapshot: Snapshot): Blocker | undefined {
  const { deletionTimestamp, finalizers } = claim.metadata;
  // Without Karpenter's finalizer, it is someone else's that holds the claim.
  if (!deletionTimestamp || !finalizers.includes(TERMINATION_FINALIZER)) return undefined;
  const stopped = explainStoppedController(snapshot);
  if (stopped) return stopped;

  const node = nodeOf(claim, snapshot);
  const isTerminating = isTrue(claim, 'InstanceTerminating');
  const isNodeGone = !node && (!claim.status.nodeName || snapshot.sees(Nodes));
  const heldByOthers = node && !node.metadata.finalizers.includes(TERMINATION_FINALIZER);
  if (isNodeGone || (isTerminating && !heldByOthers)) {
    const error = latestWarning(claim, snapshot)?.message;
    const facts = { providerID: claim.status.providerID, error };
    return because('instance-not-terminating', facts, { root: refOf(claim) });
  }

  const stage = ['Drained', 'VolumesDetached']
    .map((type) => conditionOf(claim, type))
    .find((condition) => condition && condition.status !== 'True');
  const facts = { node: node?.metadata.name ?? claim.status.nodeName, stage: stage?.reason ?? '' };
  const reason = because('claim-waits-for-node', facts);
  return node ? waitingOn(node, { reason }) : reason;
}

/** Once the drain is over, or with no Karpenter to do it, a deleted node waits for volumes or for its machine. */
export function explainDeletedNode(node: Node, snapshot: Snapshot): Blocker | undefined {
  const { name, deletionTimestamp, finalizers } = node.metadata;
  if (!deletionTimestamp || !finalizers.includes(TERMINATION_FINALIZER)) return undefined;
  const stopped = explainStoppedController(snapshot);
  if (stopped) return stopped;
  const claim = snapshot.list(NodeClaims).find(({ status }) => status.nodeName === name);
  if (claim && isTrue(claim, 'InstanceTerminating')) return waitingOn(claim);
  if (explainDrain(node, snapshot)) return undefined;

  // Only Karpenter 1.6 and later say that they wait for volumes. Before, a detach that hangs shows it.
  const waitsForVolumes = claim && conditionOf(claim, 'VolumesDetached')?.status === 'Unknown';
  const attachments = attachmentsOn(name, snapshot);
  const attachment =
    attachments.find(({ metadata }) => metadata.deletionTimestamp) ??
    (waitsForVolumes ? attachments[0] : undefined);
  return attachment && waitingOn(attachment, { explain: explainStillAttached });
}
