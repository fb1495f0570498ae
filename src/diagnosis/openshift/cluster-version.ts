import type { Condition } from '../../cluster/objects/fields.ts';
import { conditionOf, isTrue } from '../../cluster/objects/object.ts';
import {
  type ClusterOperator,
  ClusterOperators,
  type ClusterVersion,
  ClusterVersions,
} from '../../cluster/objects/openshift.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { via } from '../deletions/via.ts';
import { webhookNamedIn } from '../deletions/webhooks.ts';
import { latest } from '../moments.ts';
import { workloadNameOf } from '../owners.ts';
import { explainRejection, rejectionOf } from './acceptance.ts';
import { blockedByCleanupPod } from './cleanup-pod.ts';
import { MACHINE_CONFIG, machineConfigHoldup } from './machine-config.ts';
import { mentions } from './mentions.ts';
import {
  explainOperator,
  foundationsFirst,
  hasReached,
  isFaulty,
  lastMoveOfOperator,
} from './operators.ts';
import { slowestOf, waitingOnAgent } from './slow-pods.ts';

export function findStalledUpgrades(snapshot: Snapshot): Symptom[] {
  return snapshot.list(ClusterVersions).flatMap((version) => {
    const { spec, status } = version;
    const rejection = rejectionOf(version);
    if (rejection) {
      const facts = { version: spec.desiredUpdate.version || 'the new release' };
      return symptom('upgrade-not-started', version, rejection.lastTransitionTime, { facts });
    }
    if (status.history[0]?.state !== 'Partial') return [];

    const facts = { version: status.desired.version ?? 'the new release' };
    return isTrue(version, 'Failing')
      ? symptom('upgrade-stalled', version, failingSince(version, snapshot), { facts })
      : symptom('upgrade-not-moving', version, lastMove(version, snapshot), { facts });
  });
}

/** Failing also turns true when an operator is merely slow, as it is while large nodes reboot. */
function failingSince(version: ClusterVersion, snapshot: Snapshot): string | undefined {
  const operator = operatorAwaited(version, snapshot);
  return latest([
    conditionOf(version, 'Failing')?.lastTransitionTime,
    operator && lastMoveOfOperator(operator, snapshot),
  ]);
}

function lastMove(version: ClusterVersion, snapshot: Snapshot): string | undefined {
  const awaited = operatorAwaited(version, snapshot);
  const finished = snapshot
    .list(ClusterOperators)
    .filter((operator) => hasReached(operator, version.status.desired.version));
  return latest([
    version.status.history[0]?.startedTime,
    awaited && lastMoveOfOperator(awaited, snapshot),
    ...finished.map((operator) => conditionOf(operator, 'Progressing')?.lastTransitionTime),
  ]);
}

/** Operators update in an order that only the release knows, so its word on who is next counts. */
function operatorAwaited(version: ClusterVersion, snapshot: Snapshot): ClusterOperator | undefined {
  const failing = conditionOf(version, 'Failing');
  const isFailing = failing?.status === 'True';
  if (isFailing && /^(UpdatePayload|Workload)/.test(failing.reason ?? '')) return undefined;

  const operators = snapshot.list(ClusterOperators);
  const { message } = (isFailing ? failing : conditionOf(version, 'Progressing')) ?? {};
  const named = operators.filter(({ metadata }) => mentions(message, metadata.name));
  const behind = operators.filter((one) => !hasReached(one, version.status.desired.version));
  const candidates =
    named.length > 0 ? named : behind.filter((one) => isFaulty(one) || isTrue(one, 'Progressing'));

  // One fault degrades many operators. The one that shows more than a message is nearest to it.
  const faulty = candidates.filter(isFaulty);
  const suspects = foundationsFirst(faulty.length > 0 ? faulty : candidates);
  return suspects.find((one) => explainOperator(one, snapshot).next) ?? suspects[0];
}

export function explainClusterVersion(
  version: ClusterVersion,
  snapshot: Snapshot,
): Blocker | undefined {
  const rejection = rejectionOf(version);
  if (rejection) return explainRejection(version, rejection, snapshot);
  if (version.status.history[0]?.state !== 'Partial') return undefined;

  // While the operator is down, the conditions that it wrote are stale.
  const pending =
    waitingOnAgent('cluster-version operator', snapshot) ?? blockedByCleanupPod(version, snapshot);
  if (pending) return pending;
  const operator = operatorAwaited(version, snapshot);
  if (operator) {
    return waitingOn(operator, {
      reason: because('upgrade-waits-for-operator', { operator: operator.metadata.name }),
    });
  }

  const failing = conditionOf(version, 'Failing');
  if (failing?.status !== 'True') {
    // Without the operators there is no telling a slow upgrade from one that has stopped.
    const cause = snapshot.sees(ClusterOperators) ? 'upgrade-idle' : 'upgrade-in-progress';
    const { message } = conditionOf(version, 'Progressing') ?? {};
    return because(cause, { message }, { since: lastMove(version, snapshot) });
  }
  return explainFailing(version, failing, snapshot);
}

/** A failure for which no ClusterOperator that can be read is to blame. */
function explainFailing(
  version: ClusterVersion,
  { reason: code, message }: Condition,
  snapshot: Snapshot,
): Blocker {
  const webhook = webhookNamedIn(message, snapshot);
  if (webhook) return via(version, because('upgrade-cannot-apply'), webhook);

  const reason = because('upgrade-failing', { reason: code, message: gist(message) });
  const holdup = mentions(message, MACHINE_CONFIG) && machineConfigHoldup(message, snapshot);
  if (holdup) return via(version, reason, holdup);
  const pod = slowestOf(podsOfWorkloadIn(message, snapshot), snapshot);
  return pod ? waitingOn(pod, { reason }) : reason;
}

/** The operator applies other operators' Deployments itself, and names the one that is not ready. */
function podsOfWorkloadIn(message: string | undefined, snapshot: Snapshot): Pod[] {
  const [, namespace, name] =
    /(?:deployment|daemonset) "?([\w-]+)\/([\w.-]+)/i.exec(message ?? '') ?? [];
  if (!namespace) return [];
  return snapshot.list(Pods, namespace).filter((pod) => workloadNameOf(pod).name === name);
}
