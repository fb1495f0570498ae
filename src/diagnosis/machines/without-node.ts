/** Why a Machine has no Node yet. */
import type { Machine, Reference } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import {
  allConditions,
  conditionWith,
  isError,
  terminalFailureOf,
  troubleIn,
  wordsOf,
} from './conditions.ts';
import { openClaimOf } from './address-claims.ts';
import { explainIdleController, waitingOnIdle } from './controllers.ts';
import { explainFailedJoin } from './joining.ts';
import { explainPause } from './pause.ts';
import { explainProvided, explainReport } from './provider.ts';
import {
  clusterKeyOf,
  clusterOf,
  controlPlaneMachines,
  hasInfrastructure,
  isControlPlane,
  isJoining,
  isMissing,
  type Provided,
  providedAt,
  referred,
} from './relations.ts';

export function explainMissingNode(machine: Machine, snapshot: Snapshot): Blocker {
  const paused = explainPause(machine, snapshot);
  if (paused) return paused;
  const isProvisioned =
    hasInfrastructure(machine) || conditionWith(machine, 'InfrastructureReady', 'True');
  if (isProvisioned && !terminalFailureOf(machine)) return explainFailedJoin(machine, snapshot);

  const cluster = clusterOf(machine, snapshot);
  if (cluster?.status.phase && cluster.spec.infrastructureRef && !hasInfrastructure(cluster)) {
    const reason = because('cluster-infrastructure-pending', {}, { root: clusterKeyOf(machine) });
    return waitingOn(cluster, { reason });
  }
  return (
    explainIdleController(machine, snapshot) ??
    (hasBootstrapData(machine)
      ? explainReference(machine, machine.spec.infrastructureRef, snapshot)
      : explainBootstrap(machine, snapshot))
  );
}

function hasBootstrapData(machine: Machine): boolean {
  const { spec, status } = machine;
  return Boolean(
    spec.bootstrap.dataSecretName ??
    status.bootstrapReady ??
    status.initialization.bootstrapDataSecretCreated ??
    conditionWith(machine, 'BootstrapReady', 'True'),
  );
}

/** Follows an infrastructure reference, or makes do with what its holder mirrors of it. */
export function explainReference(
  holder: Provided,
  reference: Reference | undefined,
  snapshot: Snapshot,
): Blocker {
  const object = providedAt(reference, holder, snapshot);
  // A terminal failure stays on the Machine after the provider's object has lost it.
  const isTold = object && (!terminalFailureOf(holder) || terminalFailureOf(object));
  if (isTold) return waitingOn(object, { explain: explainProvided });
  const claim = openClaimOf(holder, snapshot);
  if (claim) return waitingOn(claim);

  const mirrored = allConditions(holder).filter(({ type }) => type === 'InfrastructureReady');
  const isTelling = /^(?!WaitingForInfrastructure$|DoesNotExist$)./.test(
    troubleIn(mirrored)?.reason ?? '',
  );
  const isSaidMissing = mirrored.some(({ reason }) => reason === 'DoesNotExist');
  // A dump may hold only some objects of a kind.
  const isTrusted = !terminalFailureOf(holder) && (snapshot.origin === 'live' || !isTelling);
  if (reference && (isSaidMissing || (isTrusted && isMissing(reference, holder, snapshot)))) {
    return missing(holder, reference);
  }
  return explainReport(holder, reference?.kind ?? 'provider', mirrored, snapshot);
}

function missing(holder: Provided, { kind, name }: Reference): Blocker {
  const root = `${clusterKeyOf(holder)} ${kind}`;
  return because('provider-object-missing', { missingKind: kind, missing: name }, { root });
}

function explainBootstrap(machine: Machine, snapshot: Snapshot): Blocker {
  const { configRef } = machine.spec.bootstrap;
  if (configRef && isMissing(configRef, machine, snapshot)) return missing(machine, configRef);
  const config = referred(configRef, machine, snapshot);
  const mirrored = allConditions(machine).filter(({ type }) => type.startsWith('Bootstrap'));
  const trouble = troubleIn([...(config ? allConditions(config) : []), ...mirrored]);
  const root = clusterKeyOf(machine);

  // Nothing else is bootstrapped until the first control-plane node is up.
  const controlPlane = controlPlaneMachines(machine, snapshot);
  const first =
    controlPlane.find(hasBootstrapData) ?? (isControlPlane(machine) ? undefined : controlPlane[0]);
  if (first && controlPlane.every(isJoining) && !(trouble && isError(trouble))) {
    const since = first.metadata.creationTimestamp;
    return waitingOn(first, {
      reason: because('control-plane-not-initialised', {}, { root, since }),
    });
  }

  const report = (config && terminalFailureOf(config)) ?? wordsOf(trouble);
  const facts = { configKind: configRef?.kind ?? 'config', config: configRef?.name ?? '', report };
  return (
    (config && waitingOnIdle(config, snapshot)) ??
    because('bootstrap-data-missing', facts, { root: `${root} ${trouble?.reason}` })
  );
}
