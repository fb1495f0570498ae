import {
  NODE_POOL_LABEL,
  type NodeClaim,
  NodeClaims,
  type NodePool,
  NodePools,
} from '../../cluster/objects/karpenter.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isReady, isTrue } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { failingDaemonsOn } from '../pods/node-agents.ts';
import { isCloudfleet } from './cloudfleet.ts';
import { explainStoppedController } from './controller.ts';
import { poolOfClaimName } from './karpenter-events.ts';
import { classGroupOf, explainUnreadyPool } from './pools.ts';
import { explainProviderError, type ProviderError } from './provider-errors.ts';
import { INSTANCE_TYPE, OS } from './requirements.ts';

export function poolOf({ metadata }: NodeClaim): string {
  return metadata.labels[NODE_POOL_LABEL] ?? poolOfClaimName(metadata.name);
}

export function nodeOf({ status }: NodeClaim, snapshot: Snapshot): Node | undefined {
  if (status.nodeName) return snapshot.get(Nodes, status.nodeName);
  if (!status.providerID) return undefined;
  return snapshot.list(Nodes).find(({ spec }) => spec.providerID === status.providerID);
}

export function isUnderWay(claim: NodeClaim): boolean {
  return !claim.metadata.deletionTimestamp && !isTrue(claim, 'Initialized') && !isReady(claim);
}

/** Failures are Unknown in v1 and False in v1beta1, so it is the reason that tells them from waiting. */
function launchErrorOf(claim: NodeClaim): ProviderError | undefined {
  const launched = conditionOf(claim, 'Launched');
  const isWaiting = !launched?.reason || launched.reason === 'AwaitingReconciliation';
  return launched?.status === 'True' || isWaiting ? undefined : launched;
}

export function explainLaunchError(
  { reason, message }: ProviderError,
  poolName: string,
  snapshot: Snapshot,
): Blocker {
  const pool = snapshot.get(NodePools, poolName);
  const hints = pool ? [classGroupOf(pool), ...labelsNamingProvider(pool.spec.template)] : [];
  const facts = { group: `NodePool ${poolName}`, cloudfleet: isCloudfleet(snapshot) };
  return explainProviderError({ reason, message, hints }, facts);
}

function labelsNamingProvider({ metadata, spec }: NodePool['spec']['template']): string[] {
  const required = spec.requirements.find(({ key }) => key === 'cfke.io/provider')?.values ?? [];
  return [metadata.labels['cfke.io/provider'] ?? '', ...required];
}

/** Earlier claims for the same pod, which Karpenter gave up on. */
export interface Attempts {
  count: number;
  /** When the first was made. */
  since: string | undefined;
}

/** The machine has joined, and Karpenter will not take it. Such a claim too is replaced after 15 minutes. */
const REFUSED_REGISTRATION = /^(?:UnregisteredTaintNotFound|MultipleNodesFound)$/;

/** The stages are asked in order, since NodeNotFound is also what a failed launch leaves behind. */
export function explainLaunch(
  claim: NodeClaim,
  snapshot: Snapshot,
  attempts: Attempts = { count: 1, since: claim.metadata.creationTimestamp },
): Blocker | undefined {
  if (!isUnderWay(claim)) return undefined;
  const pool = poolOf(claim);
  const error = launchErrorOf(claim);
  const owner = snapshot.get(NodePools, pool);
  if (error) return explainLaunchError(error, pool, snapshot);

  const stopped = explainStoppedController(snapshot);
  if (stopped) return stopped;
  const more = { root: pool, since: attempts.since };
  const { providerID } = claim.status;
  if (!providerID && !isTrue(claim, 'Launched')) {
    return (
      (owner && explainUnreadyPool(owner, snapshot)) ??
      because('machine-not-launched', { pool, cloudfleet: isCloudfleet(snapshot) }, more)
    );
  }
  const node = nodeOf(claim, snapshot);
  const { reason = '', message } = conditionOf(claim, 'Registered') ?? {};
  const refusal = REFUSED_REGISTRATION.test(reason) ? (message ?? reason) : undefined;
  if (!refusal && (node || isTrue(claim, 'Registered')))
    return explainInitialization(claim, node, snapshot);
  const facts = { pool, claim: claim.metadata.name, providerID, attempts: attempts.count, refusal };
  const verdict = because('machine-never-joins', facts, more);
  if (!bootsSlowly(claim)) return verdict;
  return waitingOn(claim, { reason: because('slow-machine', {}, more), explain: () => verdict });
}

function bootsSlowly({ metadata: { labels } }: NodeClaim): boolean {
  return labels[OS] === 'windows' || /[.-]metal\b/.test(labels[INSTANCE_TYPE] ?? '');
}

function explainInitialization(
  claim: NodeClaim,
  node: Node | undefined,
  snapshot: Snapshot,
): Blocker {
  const registered = conditionOf(claim, 'Registered');
  const stage = registered?.status === 'True' ? conditionOf(claim, 'Initialized') : registered;
  const kubelet = node && !isReady(node) ? conditionOf(node, 'Ready') : undefined;
  const facts = {
    pool: poolOf(claim),
    node: node?.metadata.name ?? claim.status.nodeName,
    problem: kubelet?.message ?? stage?.message ?? stage?.reason,
  };
  const since = node?.metadata.creationTimestamp ?? registered?.lastTransitionTime;
  const reason = because('node-not-initialized', facts, { root: facts.pool, since });
  if (!node) return reason;
  if (kubelet?.status === 'Unknown') return waitingOn(node, { reason });

  // A node is made usable by its DaemonSets: the network plugin, a storage driver, a device plugin.
  const [agent] = failingDaemonsOn(node.metadata.name, snapshot);
  return agent ? waitingOn(agent, { reason }) : reason;
}

/** Claims with no pod behind them, such as the replacements for drifted nodes, are noticed here. */
export function findUnreadyClaims(snapshot: Snapshot): Symptom[] {
  return (
    snapshot
      .list(NodeClaims)
      // A dump may have been saved without statuses.
      .filter(
        (claim) =>
          isUnderWay(claim) && (claim.status.conditions.length > 0 || snapshot.origin === 'live'),
      )
      .map((claim) => {
        // A claim that cannot launch is replaced after 5 minutes, and only its pool has the whole story.
        const pool = launchErrorOf(claim) && snapshot.get(NodePools, poolOf(claim));
        const health = pool && conditionOf(pool, 'NodeRegistrationHealthy');
        const since = health?.status === 'False' ? health.lastTransitionTime : undefined;
        return symptom('nodeclaim-not-ready', claim, since);
      })
  );
}
