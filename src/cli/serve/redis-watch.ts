import { setTimeout as sleep } from 'node:timers/promises';
import type { PrivateRedis } from '../../incidents/redis/private-server.ts';
import type { Context } from '../../jobs/context.ts';
import { SECOND } from '../../text/duration.ts';

const EVERY_MS = SECOND;

/**
 * Logs one line when Redis goes, and one when it is back. A private Redis is started again: it may
 * have crashed, or have belonged to another process that has stopped. Returns the way to end this.
 */
export function watchRedis(
  { database, log }: Context,
  restart?: () => Promise<PrivateRedis>,
): () => Promise<void> {
  const stopped = new AbortController();
  const { signal } = stopped;
  const started: PrivateRedis[] = [];

  async function watch(): Promise<void> {
    let wasUp = true;
    // Out of step, so that two processes do not start it at once.
    while (await sleep(EVERY_MS * (0.5 + Math.random()), true, { signal }).catch(() => false)) {
      const isUp = await database.redis.ping().then(Boolean, () => false);
      if (isUp && !wasUp) log.info('Redis is back');
      if (!isUp && wasUp) log.error('Redis does not answer. Checks and approvals wait for it');
      wasUp = isUp;
      if (isUp || signal.aborted) continue;
      await restart?.().then(
        (server) => started.push(server),
        (error: unknown) => log.debug({ error }, 'Redis did not start'),
      );
    }
  }

  const watching = watch();
  return async () => {
    stopped.abort();
    await watching;
    await Promise.all(started.map((server) => server.stop()));
  };
}
