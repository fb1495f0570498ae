/** Questions the objects of any provider, by what Cluster API's contract makes them report. */
import type { VSphereVM } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { latestWarning } from '../indexes.ts';
import { fullPoolsAround, openClaimOf, waitingOnRelease } from './address-claims.ts';
import { explainFailingHost, serverUnder } from './backing.ts';
import {
  allConditions,
  isError,
  messageIn,
  terminalFailureOf,
  troubleIn,
  wordsOf,
} from './conditions.ts';
import { explainIdleController } from './controllers.ts';
import { gistOf } from './gist.ts';
import { explainPause } from './pause.ts';
import { clusterKeyOf, clusterOf, isMissing, type Provided, referred, vmOf } from './relations.ts';

/** An object under a Machine or Cluster that is known to be not ready, or not yet gone. */
export function explainProvided(object: Provided, snapshot: Snapshot): Blocker {
  const { name, namespace, deletionTimestamp } = object.metadata;
  const paused = explainPause(object, snapshot);
  if (paused) return paused;

  const vm = vmOf({ kind: object.kind, name }, namespace, snapshot);
  if (vm && isBehind(vm, object, snapshot)) return waitingOn(vm, { explain: explainProvided });

  const server = serverUnder(object, snapshot);
  if (server && errorOf(server)) return waitingOn(server, { explain: explainProvided });

  const claim = deletionTimestamp ? undefined : openClaimOf(object, snapshot);
  if (claim) return waitingOn(claim);

  return (
    explainFailingHost(object, snapshot) ??
    explainIdleController(object, snapshot) ??
    (deletionTimestamp && !errorOf(object) ? waitingOnRelease(object, snapshot) : undefined) ??
    explainReport(object, object.kind, allConditions(object), snapshot)
  );
}

/** Whether the VM is what its VSphereMachine waits for, and says at least as much about it. */
function isBehind(vm: VSphereVM, owner: Provided, snapshot: Snapshot): boolean {
  if (owner.metadata.deletionTimestamp ? !vm.metadata.deletionTimestamp : vm.status.ready)
    return false;
  if (explainPause(vm, snapshot) ?? openClaimOf(vm, snapshot)) return true;
  return Boolean(errorOf(vm)) || !errorOf(owner);
}

export function errorOf(object: Provided, conditions = allConditions(object)): string | undefined {
  const trouble = troubleIn(conditions);
  return terminalFailureOf(object) ?? (trouble && isError(trouble) ? wordsOf(trouble) : undefined);
}

/** The three waits for an address sound alike, and have nothing in common. */
const ADDRESS_WAITS: Record<string, string> = {
  WaitingForIPAllocation: 'guest-has-no-address',
  WaitingForNetworkAddresses: 'guest-has-no-address',
  WaitingForNetworkAddress: 'guest-has-no-address',
  WaitingForStaticIPAllocation: 'static-address-missing',
  WaitingForIPAddress: 'address-claim-unseen',
};

/** What a provider says, on its own object or mirrored on the Machine. `source` is the provider's kind. */
export function explainReport(
  object: Provided,
  source: string,
  conditions: Condition[],
  snapshot: Snapshot,
): Blocker {
  const trouble = troubleIn(conditions);
  const { reason = '' } = trouble ?? {};
  const cluster = clusterKeyOf(object);
  const vCenter = conditions.find((found) => found.reason === 'VCenterUnreachable');
  if (vCenter || trouble?.type === 'VCenterAvailable') {
    const message = messageIn(vCenter ?? trouble);
    const server = serverOf(object) ?? /https:\/\/([\w.-]+)/.exec(message)?.[1] ?? '';
    return because('vcenter-unreachable', { source, server, message }, { root: server || cluster });
  }

  const failure = terminalFailureOf(object);
  const error = errorOf(object, conditions);
  const { deletionTimestamp, finalizers } = object.metadata;
  if (!deletionTimestamp && !error && Object.hasOwn(ADDRESS_WAITS, reason)) {
    const full = reason === 'WaitingForIPAddress' ? fullPoolsAround(object, snapshot) : [];
    return because(ADDRESS_WAITS[reason] as string, { source, reason, full }, { root: cluster });
  }

  const deleting = conditions.find((found) => found.type === 'Deleting' && isError(found));
  const hint = error ? undefined : messageIn(deleting) || latestWarning(object, snapshot)?.message;
  const report = error ?? (hint && gistOf(hint));
  // A provider that is cloning or starting a VM is not held up by what it says of the cluster.
  const isAtRest = !report && (deletionTimestamp || /^(WaitingFor|$)/.test(reason));
  const shared = isAtRest && failingInfrastructureOf(object, snapshot);
  if (shared) return waitingOn(shared, { explain: explainSharedFault });

  const facts = { source, report, finalizers, state: wordsOf(trouble), terminal: Boolean(failure) };
  const root = `${cluster} ${reason}`;
  if (deletionTimestamp) {
    const lost = lostInfrastructureOf(object, snapshot);
    return because('provider-cannot-delete', { ...facts, lost }, { root });
  }
  return because(report ? 'provider-error' : 'provider-still-working', facts, { root });
}

/** A provider reports its credentials and its endpoint once, on the object that all Machines share. */
function failingInfrastructureOf(object: Provided, snapshot: Snapshot): Provided | undefined {
  const cluster = clusterOf(object, snapshot);
  const shared = cluster && referred(cluster.spec.infrastructureRef, cluster, snapshot);
  return shared && errorOf(shared) ? shared : undefined;
}

function explainSharedFault(shared: Provided): Blocker {
  return because('cluster-infrastructure-fails', { report: errorOf(shared) });
}

/** Deleting a cluster's manifests all at once can take away what its provider needs to delete VMs. */
function lostInfrastructureOf(object: Provided, snapshot: Snapshot): Facts | undefined {
  const cluster = clusterOf(object, snapshot);
  const reference = cluster?.spec.infrastructureRef;
  if (!cluster || !reference || referred(reference, cluster, snapshot)) return undefined;
  const isCertain = isMissing(reference, cluster, snapshot);
  if (!isCertain && !cluster.metadata.deletionTimestamp) return undefined;
  return { name: `${reference.kind} ${reference.name}`, isCertain };
}

function serverOf(object: KubeObject): string | undefined {
  return object.kind === 'VSphereVM' ? (object as VSphereVM).spec.server : undefined;
}
