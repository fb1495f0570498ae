import { Redis } from 'ioredis';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { BARE, namespace, ref, startCluster } from '../../sandbox/cluster/index.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { runBot } from './bot.ts';

export const LOCK_PLAYBOOKS = fileURLToPath(new URL('../fixtures/locks', import.meta.url));

/**
 * A bare API server for one test file. A labelled ConfigMap is an incident with one remedy, of low
 * risk (info), medium risk (warning) or high risk (critical).
 */
export function useLocks() {
  let cluster, redis;
  let held = [];
  const at = (path) => ref('v1', 'ConfigMap', path);

  beforeAll(async () => {
    [cluster, redis] = await Promise.all([startCluster(BARE), startRedis()]);
    await cluster.client.apply(namespace('shop'), namespace('billing'));
    await cluster.grantBot({ playbooks: LOCK_PLAYBOOKS });
  });
  afterEach(async () => {
    await Promise.all(held.map((path) => cluster.client.delete(at(path))));
    held = [];
  });
  afterAll(() => Promise.all([cluster.stop(), redis.stop()]));

  return {
    hold(path, risk, annotations = {}, labels = {}) {
      held.push(path);
      const lock = at(path);
      const metadata = { ...lock.metadata, annotations, labels: { ...labels, lock: risk } };
      return cluster.client.create({ ...lock, metadata });
    },
    set: (path, lock) => cluster.client.patch(at(path), { metadata: { labels: { lock } } }),
    annotate: (path, annotations) => cluster.client.patch(at(path), { metadata: { annotations } }),
    stateOf: async (path) => (await cluster.client.get(at(path))).metadata.labels.lock,
    run: (options = {}) =>
      runBot({ cluster, redis, ...options, args: ['--playbooks', LOCK_PLAYBOOKS] }),
    /** Deletes the keys of a bot's that match these patterns, as their expiry would. */
    async forget({ config }, ...patterns) {
      const client = new Redis(redis.url);
      for (const pattern of patterns)
        await client.del(await client.keys(`{${config.redis.prefix}}:${pattern}`));
      client.disconnect();
    },
    get redis() {
      return redis;
    },
  };
}
