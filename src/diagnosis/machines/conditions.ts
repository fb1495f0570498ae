import type { Condition } from '../../cluster/objects/fields.ts';
import { gistOf } from './gist.ts';

interface Report {
  conditions?: readonly Condition[];
  failureReason?: string;
  failureMessage?: string;
}

/** Any object of Cluster API or of a provider. */
export interface Reporting {
  status?: Report & { v1beta2?: Report; deprecated?: { v1beta1: Report } };
}

/** The conditions of both generations, those of the served version first. */
export function allConditions({ status }: Reporting): Condition[] {
  return [status, status?.v1beta2, status?.deprecated?.v1beta1].flatMap(
    (report) => report?.conditions ?? [],
  );
}

/** The first condition of this type, in either generation, that has this status. */
export function conditionWith(
  object: Reporting,
  type: string,
  status: 'True' | 'False' | 'Unknown',
): Condition | undefined {
  return allConditions(object).find((found) => found.type === type && found.status === status);
}

const MIRRORED_FAILURE = /^Failure detected from referenced resource .*?Kind=(\w+) with name \S+: /;

/** A terminal failure, which the provider does not retry. */
export function terminalFailureOf({ status }: Reporting): string | undefined {
  const failure =
    status?.failureMessage ?? status?.deprecated?.v1beta1.failureMessage ?? status?.failureReason;
  return failure && gistOf(failure.replace(MIRRORED_FAILURE, '$1: '));
}

/** For these, False is the healthy answer. */
const NEGATIVE = /^(Paused|Deleting|Updating|RollingOut|Remediating|Scaling(Up|Down))$/;
const ERROR_REASON = /fail|error|unreachable|invalid|notfound|denied|exceed|insufficient|unauth/i;
const ERROR_MESSAGE =
  /\b(fail(ed|ure)|error|unable|cannot|denied|not found|exceeded|insufficient|time(d )?out|refused|forbidden)\b/i;
/** Summaries that say nothing: "1 of 2 completed". */
const COUNTER = /^\d+ of \d+ completed$/;
/** Metal3 says this for as long as a host installs and its Node has yet to appear. */
const NORMAL_REASON = 'SettingProviderIDOnNodeFailed';

/** The API server's answer to a stale write, which a controller's next try gets past. */
export const WRITE_CONFLICT = 'the object has been modified';

export function isError({ reason = '', message = '' }: Condition): boolean {
  if (reason === NORMAL_REASON) return false;
  return ERROR_REASON.test(reason) || ERROR_MESSAGE.test(message);
}

/** The condition that says most about what is wrong: an error first, then one with a message. */
export function troubleIn(conditions: readonly Condition[]): Condition | undefined {
  const weight = (condition: Condition): number =>
    4 * Number(isError(condition)) +
    2 * Number(Boolean(messageIn(condition))) +
    Number(condition.type !== 'Ready');
  return conditions
    .filter(({ type, status }) => status !== 'True' && !NEGATIVE.test(type))
    .sort((a, b) => weight(b) - weight(a))[0];
}

export function messageIn(condition: { message?: string } | undefined): string {
  const message = condition?.message ?? '';
  return COUNTER.test(message) ? '' : message.replace(/^\* |[.\s]+$/g, '');
}

/** "CloningFailed: the template is gone", or whichever half there is. */
export function wordsOf(condition: Pick<Condition, 'reason' | 'message'> | undefined): string {
  return [condition?.reason, gistOf(messageIn(condition))].filter(Boolean).join(': ');
}

export function hasLostNode(condition: Condition | undefined): boolean {
  return condition?.reason === 'NodeNotFound' || condition?.reason === 'NodeDeleted';
}
