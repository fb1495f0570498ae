import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import type { Cluster } from '../../sandbox/cluster/index.ts';
import { compare, diagnose, judge, runNode, type Sizes } from '../measure.ts';

function baseline(name: string): string {
  return fileURLToPath(new URL(`../baselines/${name}.js`, import.meta.url));
}

export async function live({ pods, runs }: Sizes, cluster: Cluster): Promise<void> {
  const asBot = { KUBECONFIG: cluster.botKubeconfig };
  const direct = { SERVER: cluster.server, CA: cluster.ca, TOKEN: cluster.tokenFor('admin') };
  const times = await compare(runs, {
    'only receiving': () => runNode([baseline('receive')], direct),
    async 'typed client'() {
      const run = await runNode(['--max-old-space-size=8192', baseline('typed-client')], asBot);
      assert.ok(Number(run.output) >= pods);
      return run;
    },
    // The API server stamps creations and deletions itself, so they are only moments old.
    diagnose: () => diagnose(['--stuck-after', '0s'], asBot),
  });
  const speed = times['typed client'].seconds / times.diagnose.seconds;
  judge("speed, to the typed client's listing", speed, 'x', { atLeast: 2 });
  judge('peak memory', times.diagnose.peakMib, ' MiB', { atMost: 300 });
}
