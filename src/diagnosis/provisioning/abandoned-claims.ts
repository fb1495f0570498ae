import { NodeClaims, type NodePool } from '../../cluster/objects/karpenter.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker } from '../blocker.ts';
import { lastSeen } from '../indexes.ts';
import { explainLaunchError } from './claims.ts';
import { type Account, claimEventsOf } from './karpenter-events.ts';
import { waitingSince } from './waiting-since.ts';

/** A failed offering is left out for 3 minutes and a refusal is repeated every 5, so they overlap within this. */
const SAME_EPISODE_MS = 15 * MINUTE;

/**
 * Karpenter deletes a claim at once when the provider is out of stock or quota, and after minutes
 * when a launch fails or a machine does not join. Between claims, events and the pool remember why.
 */
export function explainAbandonedLaunch(
  pod: Pod,
  pool: NodePool,
  account: Account,
  snapshot: Snapshot,
): Blocker | undefined {
  const { name } = pool.metadata;
  const failure = claimEventsOf(name, snapshot).find(
    (event) =>
      event.type === 'Warning' &&
      /InsufficientCapacity|NodeClassNotReady/.test(event.reason ?? '') &&
      (account.nominated.includes(event.involvedObject.name ?? '') ||
        lastSeen(event) >=
          Math.max(waitingSince(pod, snapshot), account.refusedAt - SAME_EPISODE_MS)),
  );
  if (failure) return explainLaunchError(failure, name, snapshot);

  const health = conditionOf(pool, 'NodeRegistrationHealthy');
  if (account.refusal || health?.status !== 'False') return undefined;
  if (health.reason !== 'RegistrationFailed') return explainLaunchError(health, name, snapshot);
  const gone = account.nominated.filter((claim) => !snapshot.get(NodeClaims, claim));
  const facts = {
    pool: name,
    claim: undefined,
    providerID: undefined,
    attempts: gone.length,
    refusal: undefined,
  };
  return because('machine-never-joins', facts, { root: name });
}
