import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { type Amounts, amountsOf } from '../quantity.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { explainAbandonedLaunch } from './abandoned-claims.ts';
import { isCloudfleet } from './cloudfleet.ts';
import {
  explainCombination,
  explainEmptyPool,
  explainOversize,
  explainPinnedType,
  foreignLocations,
  outgrowsAllowedTypes,
  type Request,
} from './constraints.ts';
import { explainStoppedController } from './controller.ts';
import { type Account, complaintIn, partAbout, poolNamedIn } from './karpenter-events.ts';
import { explainLimit, limitReached } from './limits.ts';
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
  if (complaint === 'topology') return explainCombination(request, true);
  if (complaint === 'offering')
    return explainPinnedType(request, snapshot) ?? explainCombination(request, false);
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

  if (exceedsAny(requests, LARGEST_MACHINE) || outgrowsAllowedTypes(request, snapshot))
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
  const ofPool =
    explainLimit(match, requests, complaint, snapshot) ??
    (mayBeStock ? explainAbandonedLaunch(pod, pool, account, snapshot) : undefined);
  if (ofPool) return atPool(ofPool);

  const isElsewhere = mayBeStock && foreignLocations(pool, snapshot).length > 0;
  if (isEmpty) return atPool(explainEmptyPool(pool, true, snapshot));
  const own = explainRequest(request, snapshot);
  if (own || !(isElsewhere || complaint === 'offering')) return own;
  return atPool(explainEmptyPool(pool, refusal !== '', snapshot));
}

/** With several pools, a fault in one says more than the pod's being too large for another. */
const MOST_TELLING = /^(?:pool-limit|provider-|machine-|pool-not-ready)/;

function isAboutPool({ cause, next }: Blocker, snapshot: Snapshot): boolean {
  return MOST_TELLING.test(cause ?? next?.explain?.(next.object, snapshot)?.cause ?? '');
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
  const verdict = verdicts.find((each) => isAboutPool(each, snapshot)) ?? verdicts[0];
  if (verdict) return verdict;
  if (account.refusal) return because('provisioner-refuses', { refusal: account.refusal });

  const [{ pool }] = matches;
  const facts = { pool: pool.metadata.name, cloudfleet: isCloudfleet(snapshot) };
  return (
    explainInflatedRequest(pod, snapshot) ??
    waitingOn(pool, { explain: () => because('provisioner-silent', facts) })
  );
}

/** Where the pools cannot be read, Karpenter's words are all there is. */
export function explainRefusal(pod: Pod, refusal: string, snapshot: Snapshot): Blocker {
  const limited = refusal.split('; ').find((part) => complaintIn(part) === 'limits');
  if (limited) return limitReached(poolNamedIn(limited) ?? '(unnamed)', snapshot);
  const [wanted = []] = alternativesOf(pod, snapshot);
  return (
    explainRequest({ pod, requests: effectiveRequests(pod.spec), wanted, refusal }, snapshot) ??
    because('provisioner-refuses', { refusal })
  );
}
