/** What a feed shows after a failure, and when it tries again. */
import { messageOf } from '../../errors.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import { ApiError, hasStatus } from '../api/errors.ts';
import type { Kind } from '../objects/kind.ts';
import type { Reading } from '../source.ts';
import { Table } from '../table.ts';

export const LONGEST_RETRY_MS = 15 * SECOND;
const FORBIDDEN_RETRY_MS = MINUTE;

export function blindReading(error: unknown, kind: Kind): Reading {
  const ofKind = error instanceof ApiError && error.status !== 401;
  const problem = describe(error, kind);
  return { table: new Table(), complete: false, unreachable: !ofKind, problem };
}

export function retryAfterMs(error: unknown, earlierFailures: number): number {
  if (hasStatus(error, 403) && earlierFailures > 5) return FORBIDDEN_RETRY_MS;
  return Math.min(LONGEST_RETRY_MS, 250 * 2 ** earlierFailures) * (0.75 + Math.random() / 4);
}

function describe(error: unknown, { kind }: Kind): string {
  if (hasStatus(error, 401)) return 'The cluster rejected the credentials (401)';
  if (hasStatus(error, 403)) return `Reading ${kind} objects is forbidden`;
  if (error instanceof ApiError) return `${kind} objects cannot be read (${error.message})`;
  return messageOf(error);
}
