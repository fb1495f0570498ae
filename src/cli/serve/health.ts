import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../jobs/context.ts';
import type { Workers } from '../../jobs/workers.ts';
import { SECOND } from '../../text/duration.ts';
import type { Endpoints } from './http.ts';
import type { SlackRole } from './slack-role.ts';

/** The queues' connection waits for Redis without end, and a probe must not. */
const ANSWER_WITHIN_MS = 3 * SECOND;

/** A dead cluster fails neither probe: a restart would not mend it, and the others still need the bot. */
export function endpointsOf(
  workers: Workers,
  slack: SlackRole | undefined,
  { database }: Context,
): Endpoints {
  /** Undefined when Redis does not answer. */
  const stalled = (): Promise<string[] | undefined> =>
    Promise.race([
      database.redis.ping().then(() => workers.stalled()),
      sleep(ANSWER_WITHIN_MS, undefined, { ref: false }),
    ]).catch(() => undefined);

  return {
    slack: slack?.handler && { path: slack.eventsPath, handler: slack.handler },
    unhealthy: async () => (await stalled()) ?? [],
    unready: async () => [
      ...((await stalled()) ?? ['Redis does not answer.']),
      ...(slack?.isConnected() === false ? ['The socket to Slack is closed.'] : []),
      ...(workers.isRunning ? [] : ['The workers are not running.']),
    ],
  };
}
