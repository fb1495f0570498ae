import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../sandbox/cluster/index.ts';
import { troubledCluster } from '../generator/cluster.ts';
import { PLANTED_CAUSES } from '../generator/planted.ts';
import { filledCluster } from '../generator/store.ts';
import { judge, show } from '../measure.ts';
import { sum, withBot } from '../running-bot.ts';

const CLUSTERS = 100;
const PODS = 150;
const WATCHED_SECONDS = 30;

/** One API server stands for every cluster. The bot shares nothing between them. */
export async function fleet(): Promise<void> {
  const cluster = await filledCluster(troubledCluster(PODS));
  const clusters = Array.from({ length: CLUSTERS }, (_, at) => ({
    name: `edge-${at}`,
    kubeconfig: cluster.botKubeconfig,
  }));
  await withBot(cluster, { clusters, stuckAfter: '0s' }, async ({ scrape, mib }) => {
    const started = performance.now();
    const memory: number[] = [];
    await until(
      async () => {
        await sleep(1000);
        memory.push(await mib());
        return sum((await scrape())('unstick_incidents')) === CLUSTERS * PLANTED_CAUSES.length;
      },
      { what: 'the planted incidents of every cluster', timeoutMs: 300_000 },
    );
    show('until all incidents are open', `${Math.round((performance.now() - started) / 1000)} s`);
    for (let second = 0; second < WATCHED_SECONDS; second++) {
      await sleep(1000);
      memory.push(await mib());
    }
    judge(`${CLUSTERS} clusters of ${PODS} pods`, Math.max(...memory), ' MiB', { atMost: 500 });
  });
  await cluster.stop();
}
