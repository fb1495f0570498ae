import { type NodeClaim, NodeClaims, NodePools } from '../../cluster/objects/karpenter.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf, isTrue } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { lastSeen } from '../indexes.ts';
import { type Amounts, amountsOf, amountText, holds } from '../quantity.ts';
import { obstaclesOn } from '../scheduling/fit.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { meets } from '../selectors.ts';
import { type Attempts, explainLaunch, isUnderWay, nodeOf, poolOf } from './claims.ts';
import { requestsText, schedulerWords } from './first-step.ts';
import { type Account, claimEventsOf, poolOfClaimName } from './karpenter-events.ts';
import { roomBesideDaemons } from './machines.ts';
import { alternativesOf, claimAllows, type Match } from './requirements.ts';
import { waitingSince } from './waiting-since.ts';

/** Requests that say nothing of what a pod needs. */
const TINY = amountsOf({ cpu: '50m', memory: '64Mi' });

function hasJoined(name: string, snapshot: Snapshot): boolean {
  const claim = snapshot.get(NodeClaims, name);
  if (claim) return isTrue(claim, 'Registered');
  return claimEventsOf(poolOfClaimName(name), snapshot).some(
    ({ involvedObject, reason }) =>
      involvedObject.name === name &&
      /^(?:Registered|Initialized|Ready|DisruptionTerminating)$/.test(reason ?? ''),
  );
}

function claimsUnderWay(snapshot: Snapshot): NodeClaim[] {
  return snapshot.list(NodeClaims).filter(isUnderWay);
}

/** Events expire and dumps leave them out. A claim that could take the pod is then taken to be for it. */
function likelyClaim(pod: Pod, pools: readonly Match[], snapshot: Snapshot): NodeClaim | undefined {
  const requests = effectiveRequests(pod.spec);
  const alternatives = alternativesOf(pod, snapshot);
  const isAllowed = (claim: NodeClaim): boolean =>
    snapshot.sees(NodePools)
      ? pools.some(({ pool }) => pool.metadata.name === poolOf(claim))
      : claimAllows(pod, claim, snapshot);
  return snapshot.memo(claimsUnderWay).find((claim) => {
    const { labels } = claim.metadata;
    const asked = claim.spec.resources.requests;
    return (
      isAllowed(claim) &&
      (Object.keys(asked).length === 0 || holds(amountsOf(asked), requests)) &&
      alternatives.some((all) => all.every((each) => !(each.key in labels) || meets(labels, each)))
    );
  });
}

/** The claim that the pod is waiting for, or was last meant for. */
export function claimFor(
  pod: Pod,
  pools: readonly Match[],
  account: Account,
  snapshot: Snapshot,
): NodeClaim | undefined {
  if (account.refusal) return undefined;
  const named = snapshot.get(NodeClaims, account.nominated[0]);
  if (named && isUnderWay(named)) return named;
  return (
    likelyClaim(pod, pools, snapshot) ?? (named?.metadata.deletionTimestamp ? undefined : named)
  );
}

function lastJoins(snapshot: Snapshot): Map<string, number> {
  const joins = new Map<string, number>();
  for (const claim of snapshot.list(NodeClaims)) {
    const { status, lastTransitionTime = '' } = conditionOf(claim, 'Registered') ?? {};
    const at = (status === 'True' && Date.parse(lastTransitionTime)) || 0;
    joins.set(poolOf(claim), Math.max(at, joins.get(poolOf(claim)) ?? 0));
  }
  return joins;
}

/**
 * A claim is replaced before it is ever old, so the wait is counted from when the pod could first
 * have had a machine: after Karpenter's last refusal, and after the pool became ready or last
 * showed that it works.
 */
function attemptsOf(
  pod: Pod,
  claim: NodeClaim,
  { account, pools }: Evidence,
  snapshot: Snapshot,
): Attempts {
  const name = poolOf(claim);
  const pool = pools.find((match) => match.pool.metadata.name === name)?.pool;
  const created = Date.parse(claim.metadata.creationTimestamp ?? '') || snapshot.now;
  const earlier = account.nominated.filter((each) => !snapshot.get(NodeClaims, each));
  const failed = earlier.filter((each) => !hasJoined(each, snapshot));
  const usableSince =
    pool && (conditionOf(pool, 'Ready')?.lastTransitionTime ?? pool.metadata.creationTimestamp);

  // A claim that the provider turned away had no machine that could have joined.
  const turnedAway = claimEventsOf(name, snapshot).find(
    ({ reason }) => reason === 'InsufficientCapacityError',
  );
  const start = Math.max(
    waitingSince(pod, snapshot),
    account.refusedAt,
    Date.parse(usableSince ?? '') || 0,
    turnedAway ? lastSeen(turnedAway) : 0,
    snapshot.memo(lastJoins).get(name) ?? 0,
  );
  return { count: failed.length + 1, since: new Date(Math.min(start, created)).toISOString() };
}

/** What a node's DaemonSets take of each resource that would otherwise be enough. */
function crowdingDaemons(node: Node, requests: Amounts, snapshot: Snapshot): string[] {
  const room = roomBesideDaemons(node, snapshot);
  return Object.entries(amountsOf(node.status.allocatable)).flatMap(([resource, all]) => {
    const asked = requests[resource] ?? 0;
    const left = room[resource] ?? 0;
    return asked > 0 && asked > left && asked <= all ? amountText(resource, all - left) : [];
  });
}

export interface Evidence {
  account: Account;
  pools: readonly Match[];
}

/** A claim that is no node yet, or a node that the pod does not fit. */
export function explainClaimed(
  pod: Pod,
  claim: NodeClaim | undefined,
  evidence: Evidence,
  snapshot: Snapshot,
): Blocker | undefined {
  const joined = evidence.account.nominated.filter((name) => hasJoined(name, snapshot));
  const isChurning = joined.length > 1;
  if (claim && isUnderWay(claim) && (!isChurning || joined.includes(claim.metadata.name))) {
    const attempts = attemptsOf(pod, claim, evidence, snapshot);
    return waitingOn(claim, { explain: () => explainLaunch(claim, snapshot, attempts) });
  }
  if (!claim && !isChurning) return undefined;

  const requests = effectiveRequests(pod.spec);
  const node = claim && nodeOf(claim, snapshot);
  const facts = {
    node: claim?.status.nodeName,
    attempts: joined.length,
    tiny: Object.entries(TINY).every(([resource, most]) => (requests[resource] ?? 0) <= most),
    requests: requestsText(pod),
    obstacles: node ? obstaclesOn(pod, node, snapshot).map(({ text }) => text) : [],
    daemons: node ? crowdingDaemons(node, requests, snapshot) : [],
    scheduler: schedulerWords(pod),
  };
  const since = isChurning
    ? undefined
    : claim && conditionOf(claim, 'Initialized')?.lastTransitionTime;
  return because('new-node-does-not-fit', facts, { since });
}
