/** An upgrade that was asked for and never began. */
import type { Condition } from '../../cluster/objects/fields.ts';
import { conditionOf, isTrue } from '../../cluster/objects/object.ts';
import { AdminAcks, AdminGates, type ClusterVersion } from '../../cluster/objects/openshift.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { via } from '../deletions/via.ts';
import { waitingOnAgent } from './slow-pods.ts';

/** A rejection opens with the release's image and the check's name, which crowd out the reason. */
const PREAMBLE = /^.*?image="[^"]*"(?: failure=|: )?(?:Precondition "\w+" failed because of )?/s;

/** The condition by which the operator turns the requested release down. */
export function rejectionOf(version: ClusterVersion): Condition | undefined {
  const accepted = conditionOf(version, 'ReleaseAccepted');
  const { version: wanted, image } = version.spec.desiredUpdate;
  if ((wanted || image) && isTrue(version, 'Invalid')) return conditionOf(version, 'Invalid');
  if (accepted) {
    // People ask for another release to get out of a stuck upgrade, which remains the fault.
    const [current] = version.status.history;
    const isStuck =
      current?.state === 'Partial' && current.version !== wanted && isTrue(version, 'Failing');
    return accepted.status === 'False' && (wanted || image) && !isStuck ? accepted : undefined;
  }
  // Before 4.11 there was no such condition, and a rejection was a failure like any other.
  const failing = conditionOf(version, 'Failing');
  const isRejection = /PreconditionCheck|ImageVerification|RetrievePayload/.test(
    failing?.reason ?? '',
  );
  return failing?.status === 'True' && isRejection ? failing : undefined;
}

/** A gate is named `ack-<the minor version that it guards>-…`. */
function missingAcks({ status }: ClusterVersion, snapshot: Snapshot): string[] {
  const running = status.history.find(({ state }) => state === 'Completed')?.version ?? '';
  const prefix = `ack-${running.split('.', 2).join('.')}-`;
  const given = snapshot.list(AdminAcks)[0]?.data ?? {};
  return Object.keys(snapshot.list(AdminGates)[0]?.data ?? {})
    .filter((gate) => gate.startsWith(prefix) && given[gate] !== 'true')
    .sort();
}

export function explainRejection(
  version: ClusterVersion,
  { type, reason = '', message = '' }: Condition,
  snapshot: Snapshot,
): Blocker {
  const detail = gist(message.replace(PREAMBLE, '').trim()) ?? reason;
  if (type === 'Invalid') return because('release-request-invalid', { detail });
  if (!reason.includes('Precondition')) {
    const rejected = because('release-not-retrieved', { detail });
    const download = waitingOnAgent('release download', snapshot);
    return download ? via(version, rejected, download) : rejected;
  }

  const gates = ['UpgradeableAdminAckRequired', 'Upgradeable']
    .flatMap((type) => conditionOf(version, type) ?? [])
    .filter(({ status }) => status === 'False');
  const ack = gates.find((gate) => gate.reason === 'AdminAckRequired');
  // A patch release needs no acknowledgement, so the rejection itself must point to the gates.
  if (!message.includes('AdminAck') && !(ack && message.includes('Upgradeable'))) {
    return because('release-precondition-failed', { detail });
  }
  const acks = missingAcks(version, snapshot);
  return because('admin-ack-missing', {
    detail: ack?.message ?? detail,
    acks,
    patch: JSON.stringify({ data: Object.fromEntries(acks.map((gate) => [gate, 'true'])) }),
  });
}
