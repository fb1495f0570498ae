import { startBot } from '../bot.ts';
import { startCluster } from '../cluster/index.ts';
import { incidents } from '../incidents/index.ts';
import { startRedis } from '../redis.ts';
import type { LocalSlack } from '../slack/index.ts';

/** Stages the named incidents, or all of them, on a real control plane that the real bot watches. */
export async function runLive(slack: LocalSlack, names: string[]): Promise<void> {
  const known = incidents.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) {
    console.error(`There is no incident "${unknown}". Choose from: ${known.join(', ')}.`);
    process.exit(2);
  }

  console.log('Starting a control plane and Redis. The first run downloads them.');
  const [cluster, redis] = await Promise.all([startCluster(), startRedis()]);
  const staged = incidents.filter(({ name }) => names.length === 0 || names.includes(name));
  const bot = await startBot({
    slack,
    kubeconfig: cluster.botKubeconfig,
    redisUrl: redis.url,
    args: ['--every', '2s', '--stuck-after', '8s'],
    // So many at once would otherwise be one digest, and reach the hourly cap.
    config: { storm: 100, remedies: { hourlyCap: 100 } },
    env: { UNSTICK_CLUSTER: 'demo' },
  });
  void bot.exited.then(() => {
    console.error(`The bot has stopped. Its log:\n${bot.log()}`);
    process.exit(1);
  });
  console.log(
    `Staging ${staged.map(({ name }) => name).join(', ')}. Cards appear as they get stuck.`,
  );
  for (const incident of staged) {
    incident
      .stage(cluster)
      .catch((error: unknown) => console.error(`${incident.name} could not be staged:`, error));
  }
  console.log(`To look with kubectl: export KUBECONFIG=${cluster.kubeconfig}`);
}
