import { NodeClaims } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { type Amounts, amountsOf } from '../quantity.ts';
import { obstaclesOn } from '../scheduling/fit.ts';
import { requirementText } from '../scheduling/node-labels.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { explainAbandonedLaunch } from './abandoned-claims.ts';
import { isCloudfleet } from './cloudfleet.ts';
import {
  explainCombination,
  explainEmptyPool,
  explainPinnedType,
  foreignLocations,
  type Request,
} from './constraints.ts';
import { explainStoppedController, isScaledToZero } from './controller.ts';
import {
  type Account,
  complaintIn,
  partAbout,
  poolNamedIn,
  poolOfClaimName,
} from './karpenter-events.ts';
import { explainLimit, limitReached } from './limits.ts';
import { explainOversize, outgrowsAllowedTypes, outgrowsSizeLabels, sizingOf } from './oversize.ts';
import { explainUnreadyPool } from './pools.ts';
import { alternativesOf, type Match } from './requirements.ts';
import { explainInflatedRequest } from './vpa.ts';

/** Above what any provider rents by the hour. Such a request is a slip of the unit, not a need. */
const LARGEST_MACHINE = amountsOf({ cpu: 448, memory: '12Ti' });

function exceedsAny(requests: Amounts, ceilings: Amounts): boolean {
  return Object.entries(ceilings).some(([resource, most]) => (requests[resource] ?? 0) > most);
}

function explainSize(request: Request, snapshot: Snapshot): Blocker {
  return explainInflatedRequest(request.pod, snapshot) ?? explainOversize(request, snapshot);
}

/** What is left once the pool itself is cleared: the pod's own size and constraints. */
function explainRequest(request: Request, snapshot: Snapshot): Blocker | undefined {
  const complaint = complaintIn(request.refusal);
  if (complaint === 'size') return explainSize(request, snapshot);
  if (complaint === 'topology') return explainCombination(request, true, snapshot);
  if (complaint === 'offering')
    return explainPinnedType(request, snapshot) ?? explainCombination(request, false, snapshot);
  return request.refusal ? undefined : explainPinnedType(request, snapshot);
}

/** Why one pool that allows the pod makes no machine for it. */
function explainPool(
  pod: Pod,
  match: Match,
  account: Account,
  snapshot: Snapshot,
): Blocker | undefined {
  const { pool, wanted } = match;
  const atPool = (verdict: Blocker | undefined): Blocker | undefined =>
    verdict && waitingOn(pool, { explain: () => verdict });
  const requests = effectiveRequests(pod.spec);
  const refusal = partAbout(pool.metadata.name, account.refusal);
  const request = { pod, requests, wanted, pool, refusal };
  const complaint = complaintIn(refusal);

  if (
    exceedsAny(requests, LARGEST_MACHINE) ||
    outgrowsSizeLabels(request) ||
    outgrowsAllowedTypes(request, snapshot)
  )
    return explainSize(request, snapshot);
  const inflated =
    exceedsAny(requests, amountsOf(pool.spec.limits ?? {})) &&
    explainInflatedRequest(pod, snapshot);
  if (inflated) return inflated;

  const unready = explainUnreadyPool(pool, snapshot);
  if (unready) return atPool(unready);

  const isEmpty =
    complaint === 'empty-pool' ||
    (!complaint && eventsOf(pool, snapshot)[0]?.reason === 'NoCompatibleInstanceTypes');
  const mayBeStock = complaint === undefined || complaint === 'offering' || isEmpty;
  const abandoned = mayBeStock && explainAbandonedLaunch(pod, pool, account, snapshot);
  if (abandoned) return atPool(abandoned);
  // Karpenter found a machine to ask for, so neither limits nor constraints are in the way.
  if (account.nominated.length > 0) return undefined;
  const limit = explainLimit(match, requests, complaint, snapshot);
  if (limit) return atPool(limit);

  const isElsewhere = mayBeStock && foreignLocations(pool, snapshot).length > 0;
  if (isEmpty) return atPool(explainEmptyPool(pool, true, snapshot));
  const own = explainRequest(request, snapshot);
  if (own) return own;
  if (isElsewhere || complaint === 'offering')
    return atPool(explainEmptyPool(pool, refusal !== '', snapshot));
  return account.refusal ? undefined : explainCombination(request, true, snapshot);
}

/** With several pools, a fault in one says more than the pod's being too large for another. */
const MOST_TELLING = /^(?:pool-limit|provider-|machine-|pool-not-ready)/;

/** A verdict on a pool points to the pool first, and has its cause there. */
export function causeOf({ cause, next }: Blocker, snapshot: Snapshot): string {
  return cause ?? next?.explain?.(next.object, snapshot)?.cause ?? '';
}

/** No NodeClaim is under way, although these pools allow the pod. */
export function explainNoClaim(
  pod: Pod,
  matches: readonly [Match, ...Match[]],
  account: Account,
  snapshot: Snapshot,
): Blocker {
  const stopped = explainStoppedController(snapshot);
  if (stopped) return stopped;

  const verdicts = matches.flatMap((match) => explainPool(pod, match, account, snapshot) ?? []);
  const verdict =
    verdicts.find((each) => MOST_TELLING.test(causeOf(each, snapshot))) ?? verdicts[0];
  if (verdict) return verdict;
  const told = explainAccount(pod, account, snapshot);
  if (told) return told;

  const [{ pool }] = matches;
  const scaledToZero = isScaledToZero('karpenter', snapshot);
  const facts = {
    pool: pool.metadata.name,
    sizing: scaledToZero ? [] : sizingOf(pool).map(requirementText),
    scaledToZero,
    seesClaims: snapshot.sees(NodeClaims),
    cloudfleet: isCloudfleet(snapshot),
  };
  return (
    explainInflatedRequest(pod, snapshot) ??
    waitingOn(pool, { explain: () => because('karpenter-silent', facts) })
  );
}

/** Karpenter's own words, for want of anything better. */
export function explainAccount(
  pod: Pod,
  { refusal, nominated, claimedNode }: Account,
  snapshot: Snapshot,
): Blocker | undefined {
  if (refusal) return because('karpenter-refuses', { refusal });
  const [latest] = nominated;
  if (!latest) return undefined;
  const node = snapshot.get(Nodes, claimedNode);
  const facts = {
    claims: nominated,
    seesClaims: snapshot.sees(NodeClaims),
    node: claimedNode,
    obstacles: node ? obstaclesOn(pod, node, snapshot).map(({ text }) => text) : [],
  };
  return because('claims-come-to-nothing', facts, { root: poolOfClaimName(latest) });
}

/** Where the pools cannot be read, the kind of complaint is all there is to go on. */
export function explainWithoutPools(
  pod: Pod,
  account: Account,
  snapshot: Snapshot,
): Blocker | undefined {
  const { refusal } = account;
  if (!refusal) return explainAccount(pod, account, snapshot);
  const limited = refusal.split('; ').find((part) => complaintIn(part) === 'limits');
  if (limited) {
    const reached = limitReached(poolNamedIn(limited) ?? '(unnamed)', snapshot);
    // Before 0.32 a pool was a Provisioner.
    const poolKind = limited.includes('provisioner') ? 'Provisioner' : 'NodePool';
    return { ...reached, facts: { ...reached.facts, poolKind } };
  }
  const [wanted = []] = alternativesOf(pod, snapshot);
  return explainRequest({ pod, requests: effectiveRequests(pod.spec), wanted, refusal }, snapshot);
}
