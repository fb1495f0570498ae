import { type Bot, startBot } from '../sandbox/bot.ts';
import type { Cluster } from '../sandbox/cluster/index.ts';
import { startRedis } from '../sandbox/redis.ts';
import { type LocalSlack, startLocalSlack } from '../sandbox/slack/index.ts';

export interface RunningBot {
  bot: Bot;
  slack: LocalSlack;
  /** Reads the bot's metrics, and gives the values of each by its name. */
  scrape: () => Promise<(name: string) => number[]>;
  mib: () => Promise<number>;
}

/** Runs `work` beside the built bot, which has a Redis and a local Slack of its own. */
export async function withBot(
  cluster: Cluster,
  config: object,
  work: (running: RunningBot) => Promise<void>,
): Promise<void> {
  // A late acknowledgement is to be measured, not refused.
  const patient = { ackTimeoutMs: 60_000, triggerLifetimeMs: 60_000, rateLimits: false };
  const [slack, redis] = await Promise.all([startLocalSlack(patient), startRedis()]);
  const bot = await startBot({
    slack,
    config,
    kubeconfig: cluster.botKubeconfig,
    redisUrl: redis.url,
  });

  async function scrape(): ReturnType<RunningBot['scrape']> {
    const lines = (await (await fetch(`${bot.url}/metrics`)).text()).split('\n');
    return (name) =>
      lines
        .filter((line) => line.split(/[ {]/)[0] === name)
        .map((line) => Number(line.split(' ').at(-1)));
  }
  const mib = async (): Promise<number> =>
    sum((await scrape())('process_resident_memory_bytes')) / 2 ** 20;

  try {
    await work({ bot, slack, scrape, mib });
  } catch (error) {
    console.error(bot.log().slice(-4000));
    throw error;
  } finally {
    await bot.stop();
    await Promise.all([slack.stop(), redis.stop()]);
  }
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
