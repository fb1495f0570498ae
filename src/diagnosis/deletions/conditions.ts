import type { Condition } from '../../cluster/objects/fields.ts';
import { groupOf, type KubeObject } from '../../cluster/objects/object.ts';
import type { OtherObject } from '../../cluster/objects/other.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { latestWarning } from '../indexes.ts';

/** Condition types by convention: these are bad when False, and those when True. */
const GOOD =
  /(Ready|Available|Healthy|Synced|Established|Reconciled|Succeeded|Accepted|Programmed|Migratable)$/;
const BAD = /(Degraded|Stalled|Failed|Failing|Failure|Error|Blocked)$/;
const NEGATED = /(Not|Un)[A-Za-z][a-z]+$/;

export function statusOf(object: KubeObject): Partial<OtherObject['status']> {
  return (object as Partial<OtherObject>).status ?? {};
}

export function conditionsOf(object: KubeObject): readonly Condition[] {
  return statusOf(object).conditions ?? [];
}

export function isBad({ type, status }: Condition): boolean {
  if (NEGATED.test(type)) return false;
  return GOOD.test(type) ? status === 'False' : BAD.test(type) && status === 'True';
}

/** The name that kubectl takes for an object's kind, whatever else has the same. */
export function resourceOf({ apiVersion, kind }: KubeObject): string {
  const group = groupOf(apiVersion);
  return group ? `${kind.toLowerCase()}.${group}` : kind.toLowerCase();
}

/** Of a kind that nothing here understands, all that can be told is what its own status says. */
export function explainByStatus(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  // A pod that has finished is not Ready either, and pods have explainers of their own.
  if (object.kind === 'Pod') return undefined;
  const { conditions = [], failureReason, failureMessage, phase } = statusOf(object);
  if (conditions.some(({ type, status }) => type === 'Ready' && status === 'True'))
    return undefined;

  const bad = conditions.filter(isBad);
  const told = bad.filter(({ message }) => message);
  const condition = told.find(({ type }) => type === 'Ready') ?? told[0] ?? bad[0];
  const hasFailed = failureMessage ?? failureReason ?? (phase === 'Failed' ? phase : undefined);
  if (!condition && !hasFailed) return undefined;

  const facts = {
    resource: resourceOf(object),
    state: condition ? `${condition.type}=${condition.status}` : 'a failure',
    reason: failureReason ?? condition?.reason,
    message: gist(failureMessage ?? condition?.message ?? latestWarning(object, snapshot)?.message),
    others: bad.filter((each) => each !== condition).map(({ type, status }) => `${type}=${status}`),
  };
  return because('status-not-ready', facts, { since: condition?.lastTransitionTime });
}
