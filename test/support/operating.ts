import { afterAll, beforeAll } from 'vitest';
import { BARE, startCluster } from '../../sandbox/cluster/index.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { startLocalSlack } from '../../sandbox/slack/index.ts';
import { runBot } from './bot.ts';
import { commandIn } from './command.ts';
import { folderWith, STALE_LOCK } from './playbooks.ts';

export const LOCK = /A migration lock is still held/;

export const linesOf = (bot) =>
  bot
    .log()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** For one test file: a bare API server with one incident to report, a Redis and a local Slack. */
export function useInstallation() {
  const parts = {};
  beforeAll(async () => {
    [parts.cluster, parts.redis, parts.slack] = await Promise.all([
      startCluster(BARE),
      startRedis(),
      startLocalSlack(),
    ]);
    await parts.cluster.grantBot({ alsoRead: ['configmaps'] });
    await parts.cluster.client.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'migration', namespace: 'default', labels: { lock: 'held' } },
    });
  });
  afterAll(() => Promise.all(Object.values(parts).map((part) => part.stop())));

  return {
    parts,
    botWithCard: (options = {}) =>
      runBot({
        cluster: parts.cluster,
        redis: parts.redis,
        args: ['--playbooks', folderWith({ 'lock.yaml': STALE_LOCK })],
        ...options,
      }),
    command: (args, setup) => commandIn(parts, args, setup),
  };
}
