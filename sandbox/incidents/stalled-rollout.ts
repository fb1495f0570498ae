import { conditionOf, deployment, type KubeObject, namespace, until } from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';

const POOL = 'checkout';

function release(version: string, behaviour: 'healthy' | 'crash-loop'): KubeObject {
  return deployment(`${POOL}/frontend`, {
    pool: POOL,
    replicas: 2,
    behaviour,
    image: `registry.example.com/frontend:${version}`,
    container: { env: [{ name: 'SESSION_KEY', value: `key-of-${version}` }] },
  });
}

/** A new release crashes at start, while the old one goes on serving. */
export const stalledRollout: StagedIncident = {
  name: 'stalled-rollout',
  async stage(cluster) {
    const { client } = cluster;
    await cluster.addNode('checkout-1', { pool: POOL });
    const good = release('4.1', 'healthy');
    await client.apply(namespace(POOL), good);
    await until(async () => (await client.get(good)).status.readyReplicas === 2);

    const bad = release('4.2', 'crash-loop');
    await client.apply({ ...bad, spec: { ...bad.spec, progressDeadlineSeconds: 3 } });
    await until(async () => conditionOf(await client.get(bad), 'Progressing')?.status === 'False');
  },
};
