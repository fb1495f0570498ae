import type { Condition } from '../../cluster/objects/fields.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { lastSeen, latestWarning } from '../indexes.ts';
import { deletedAt } from '../moments.ts';
import { conditionsOf, isBad, statusOf } from './conditions.ts';

const OF_DELETION = /delet|finaliz|clean.?up|destroy/i;

/** What an object's controller has complained of since the deletion was asked for. */
export function complaintAbout(object: KubeObject, snapshot: Snapshot): string | undefined {
  const askedAt = Date.parse(deletedAt(object) ?? '');
  const warning = latestWarning(object, snapshot);
  if (warning && lastSeen(warning) >= askedAt) return warning.message;
  if (object.kind === 'Pod') return undefined;

  // A condition that was bad before keeps its time when its message changes.
  const isCurrent = ({ lastTransitionTime = '', message = '' }: Condition): boolean =>
    Date.parse(lastTransitionTime) >= askedAt || OF_DELETION.test(message);
  const isInTheWay = (condition: Condition): boolean =>
    isBad(condition) || (condition.status === 'True' && OF_DELETION.test(condition.type));
  const told = conditionsOf(object).filter(
    (condition) => condition.message && isInTheWay(condition) && isCurrent(condition),
  );
  // Ready only sums up the others, and Deleting may only say that it is.
  const condition = told.find((each) => isBad(each) && each.type !== 'Ready') ?? told[0];
  const { phase = '', message, failureMessage } = statusOf(object);
  return condition?.message ?? failureMessage ?? (/fail|error/i.test(phase) ? message : undefined);
}
