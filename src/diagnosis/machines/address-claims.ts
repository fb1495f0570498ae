import {
  type AddressClaim,
  AddressClaims,
  type AddressPool,
  addressPoolKinds,
  Machines,
} from '../../cluster/objects/cluster-api.ts';
import type { Kind } from '../../cluster/objects/kind.ts';
import { type KubeObject, namesOf, refOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { FOREGROUND } from '../deletions/known-finalizers.ts';
import { allConditions, troubleIn, wordsOf } from './conditions.ts';
import { waitingOnIdle } from './controllers.ts';
import { explainPause } from './pause.ts';
import { isMissing } from './relations.ts';

/** A provider keeps this finalizer on a claim until it has destroyed the VM. */
const CLAIM_PROTECTION = '/ip-claim-protection';

function openClaims(snapshot: Snapshot): Map<string, AddressClaim> {
  const open = snapshot.list(AddressClaims).filter(({ status }) => !status.addressRef.name);
  return new Map(
    open.flatMap((claim) =>
      claim.metadata.ownerReferences.map(
        ({ name }) => [`${claim.metadata.namespace}/${name}`, claim] as const,
      ),
    ),
  );
}

/** Which of a Machine's objects owns its claims varies, but it has the object's name or the Machine's. */
export function openClaimOf(
  { metadata }: KubeObject,
  snapshot: Snapshot,
): AddressClaim | undefined {
  const machine = metadata.ownerReferences.find(({ kind }) => kind === Machines.kind);
  const open = snapshot.memo(openClaims);
  return (
    open.get(`${metadata.namespace}/${metadata.name}`) ??
    open.get(`${metadata.namespace}/${machine?.name}`)
  );
}

/** `kind` is undefined for the pools of other IPAM providers, which are not read. */
function poolOf(
  { metadata, spec: { poolRef } }: AddressClaim,
  snapshot: Snapshot,
): { kind?: Kind; namespace?: string; pool?: AddressPool } {
  const kind = addressPoolKinds.find((candidate) => candidate.kind === poolRef?.kind);
  const namespace = poolRef?.kind.startsWith('Global') ? undefined : metadata.namespace;
  return { kind, namespace, pool: kind && snapshot.get(kind, poolRef?.name, namespace) };
}

/** The claim that keeps a deleted object, unless the claim itself only waits for that object's provider. */
export function waitingOnRelease(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  const { name, namespace, finalizers } = object.metadata;
  const isProviderDone = finalizers.every((one) => one === FOREGROUND);
  const claim = snapshot
    .list(AddressClaims, namespace)
    .find(
      ({ metadata }) =>
        metadata.deletionTimestamp &&
        metadata.ownerReferences.some(
          (owner) => owner.kind === object.kind && owner.name === name,
        ) &&
        (isProviderDone || !metadata.finalizers.some((one) => one.endsWith(CLAIM_PROTECTION))),
    );
  return claim && waitingOn(claim, { explain: explainUnreleased });
}

function explainUnreleased(claim: AddressClaim, snapshot: Snapshot): Blocker {
  const { pool } = poolOf(claim, snapshot);
  const facts = { finalizers: claim.metadata.finalizers, pool: claim.spec.poolRef?.name };
  const reason = because('address-not-released', facts, { root: facts.pool });
  return explainPause(claim, snapshot) ?? (pool && waitingOnIdle(pool, snapshot, reason)) ?? reason;
}

export function explainAddressClaim(claim: AddressClaim, snapshot: Snapshot): Blocker | undefined {
  const { poolRef } = claim.spec;
  if (claim.status.addressRef.name || claim.metadata.deletionTimestamp || !poolRef)
    return undefined;
  const { kind, namespace, pool } = poolOf(claim, snapshot);
  // This provider sets no condition or event when it runs out, and old versions count nothing.
  if (pool?.status.ipAddresses.free === 0) return waitingOn(pool, { explain: explainFullPool });

  const facts = { poolKind: poolRef.kind, pool: poolRef.name };
  const root = refOf({ kind: poolRef.kind, metadata: { name: poolRef.name, namespace } });
  if (kind && !pool && snapshot.sees(kind)) return because('address-pool-missing', facts, { root });
  const report = wordsOf(troubleIn(allConditions(claim)));
  return (
    explainPause(claim, snapshot) ??
    (pool && waitingOnIdle(pool, snapshot)) ??
    because(
      'address-not-allocated',
      { ...facts, report, free: pool?.status.ipAddresses.free },
      { root },
    )
  );
}

/** The exhausted pools that an object could draw on, for when its claim is not there to say which. */
export function fullPoolsAround({ metadata }: KubeObject, snapshot: Snapshot): string[] {
  const pools = addressPoolKinds.flatMap((kind) => snapshot.list(kind));
  const isInReach = ({ metadata: { namespace } }: AddressPool): boolean =>
    !namespace || namespace === metadata.namespace;
  return namesOf(pools.filter((pool) => isInReach(pool) && pool.status.ipAddresses.free === 0));
}

export function claimsOn(pool: AddressPool, snapshot: Snapshot): AddressClaim[] {
  const { name, namespace } = pool.metadata;
  return snapshot
    .list(AddressClaims, namespace)
    .filter(({ spec }) => spec.poolRef?.kind === pool.kind && spec.poolRef.name === name);
}

export function explainFullPool(pool: AddressPool, snapshot: Snapshot): Blocker {
  const claims = claimsOn(pool, snapshot);
  const holders = claims.filter((claim) => claim.status.addressRef.name);
  const { total = holders.length, used = total } = pool.status.ipAddresses;
  return because('address-pool-exhausted', {
    total,
    used,
    ranges: pool.spec.addresses,
    waiting: claims.length - holders.length,
    holders: namesOf(holders),
    leaked: namesOf(holders.filter((claim) => isLeaked(claim, snapshot))),
  });
}

/** A claim whose owner is gone, or which is stuck in deletion, holds its address for nothing. */
function isLeaked(claim: AddressClaim, snapshot: Snapshot): boolean {
  const { deletionTimestamp, ownerReferences, namespace } = claim.metadata;
  if (deletionTimestamp) return true;
  // A dump may hold only the stuck Machine's VM, so a Machine of the owner's name counts too.
  const isGone = (owner: (typeof ownerReferences)[number]): boolean =>
    isMissing(owner, claim, snapshot) && !snapshot.get(Machines, owner.name, namespace);
  return ownerReferences.length > 0 && ownerReferences.every(isGone);
}
