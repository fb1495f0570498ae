import { NODE_POOL_LABEL } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Explainer, waitingOn } from '../blocker.ts';
import { movingQueue } from '../pods/room-coming.ts';
import { selectsNode } from '../scheduling/node-labels.ts';
import { survey } from '../scheduling/survey.ts';
import { untolerated } from '../scheduling/taints.ts';
import { isCloudfleet } from './cloudfleet.ts';
import { explainScaleUp, explainUnhelpfulGroups } from './cluster-autoscaler.ts';
import { isStoppedController } from './controller.ts';
import { firstStepOf } from './first-step.ts';
import { explainClosedPool, explainDisagreement, explainNoPool } from './idle-karpenter.ts';
import { accountOf } from './karpenter-events.ts';
import { causeOf, explainAccount, explainNoClaim, explainWithoutPools } from './no-claim.ts';
import { claimFor, explainClaimed } from './nomination.ts';
import { matchesOf } from './pools.ts';
import type { Conflict, Match } from './requirements.ts';
import { explainFromStatus, explainSilence } from './silent-autoscaler.ts';

/** No provisioner acts for these: they are tied to one node, held back, or about to preempt. */
function isPassedOver(pod: Pod): boolean {
  const owner = controllerOf(pod)?.kind;
  return (
    owner === 'DaemonSet' ||
    owner === 'Node' ||
    pod.spec.schedulingGates.length > 0 ||
    Boolean(pod.status.nominatedNodeName)
  );
}

/**
 * Why no node is made for a pod that fits none. Undefined when no auto-provisioner has a say.
 * Where one has only declined, the root is what `explainFit` finds among the existing nodes.
 */
export function explainProvisioning(
  pod: Pod,
  snapshot: Snapshot,
  explainFit: Explainer<Pod>,
): Blocker | undefined {
  if (isPassedOver(pod) || isStoppedController(pod, snapshot)) return undefined;
  const account = accountOf(pod, snapshot);
  const disagreement = explainDisagreement(pod, account, snapshot);
  if (disagreement) return waitingOn(pod, { reason: disagreement, explain: explainFit });
  const matches = matchesOf(pod, snapshot);
  const pools = matches.filter(({ conflicts }) => conflicts.length === 0);
  const [pool, ...others] = pools;
  const [nearest] = matches;
  const claim = claimFor(pod, pools, account, snapshot);

  const ofKarpenter =
    explainClaimed(pod, claim, { account, pools }, snapshot) ??
    (pool && explainNoClaim(pod, [pool, ...others], account, snapshot)) ??
    (nearest ? undefined : explainWithoutPools(pod, account, snapshot));
  if (ofKarpenter)
    return told(pod, firstStepOf(pod, { account, claim }, snapshot), ofKarpenter, snapshot);

  const scaleUp = explainScaleUp(pod, snapshot) ?? explainFromStatus(pod, snapshot);
  if (scaleUp) return told(pod, firstStepOf(pod, undefined, snapshot), scaleUp, snapshot);

  const declined = nearest
    ? explainExclusion(nearest, snapshot)
    : explainAccount(pod, account, snapshot);
  const standing = declined && standingOf(pod, nearest?.conflicts ?? [], snapshot);
  const excluded = standing === 'elsewhere' ? undefined : declined;
  const closed = explainClosedPool(pod, snapshot);
  if (excluded && !closed && standing === 'pools-only')
    return told(pod, firstStepOf(pod, { account, claim }, snapshot), excluded, snapshot);
  const reason =
    closed ??
    excluded ??
    explainUnhelpfulGroups(pod, snapshot) ??
    explainNoPool(snapshot) ??
    explainSilence(pod, snapshot);
  return reason && waitingOn(pod, { reason, explain: explainFit });
}

/** A limit on growth is also how a batch cluster makes its jobs take turns. */
const AT_A_LIMIT = new Set(['pool-limit-reached', 'node-group-at-maximum']);

function told(pod: Pod, firstStep: Blocker, verdict: Blocker, snapshot: Snapshot): Blocker {
  const story = withFirstStep(pod, firstStep, verdict);
  const reason =
    AT_A_LIMIT.has(causeOf(verdict, snapshot)) && movingQueue(pod, survey(pod, snapshot), snapshot);
  return reason ? waitingOn(pod, { reason, explain: () => story }) : story;
}

function withFirstStep(pod: Pod, firstStep: Blocker, verdict: Blocker): Blocker {
  // A verdict that only points onwards has no words, and needs no link of its own.
  if (!verdict.cause) return { ...firstStep, next: verdict.next };
  // A verdict on the pod's size or pins names them itself.
  const isSelfTold = 'need' in verdict.facts || 'types' in verdict.facts;
  const facts = isSelfTold ? { ...firstStep.facts, asks: '' } : firstStep.facts;
  return waitingOn(pod, { reason: { ...firstStep, facts }, explain: () => verdict });
}

function explainExclusion({ pool, conflicts }: Match, snapshot: Snapshot): Blocker {
  return because('pool-excludes-pod', {
    pool: pool.metadata.name,
    conflicts: conflicts.map(({ text }) => text).join('; '),
    cloudfleet: isCloudfleet(snapshot),
  });
}

/** For a pod that no pool allows: whether it is meant for nodes that Karpenter did not make. */
function standingOf(
  { spec }: Pod,
  conflicts: readonly Conflict[],
  snapshot: Snapshot,
): 'elsewhere' | 'either' | 'pools-only' {
  const has = (type: Conflict['type']): boolean => conflicts.some((each) => each.type === type);
  const selected = snapshot
    .list(Nodes)
    .filter((node) => !(NODE_POOL_LABEL in node.metadata.labels) && selectsNode(spec, node));
  if (has('unknown-label')) return selected.length > 0 ? 'elsewhere' : 'either';
  // A cordon or a health taint passes, and says nothing of whom a node is for.
  const isOpen = selected.some((node) =>
    untolerated(spec, node.spec.taints).every(({ key }) => key.startsWith('node.kubernetes.io/')),
  );
  if (!isOpen) return 'pools-only';
  return has('label') ? 'elsewhere' : 'either';
}
