import { conditionOf, deployment, namespace, until } from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';

const POOL = 'reports';
const REPLICAS = 3;

/** A Deployment selects a label value that is one slip away from its nodes'. */
export const selectorTypo: StagedIncident = {
  name: 'selector-typo',
  async stage(cluster) {
    for (const name of ['reports-1', 'reports-2']) {
      await cluster.addNode(name, { pool: POOL, labels: { 'storage-tier': 'nvme' } });
    }
    const spec = { nodeSelector: { 'storage-tier': 'nmve' } };
    await cluster.client.apply(
      namespace(POOL),
      deployment(`${POOL}/indexer`, { pool: POOL, replicas: REPLICAS, spec }),
    );
    await until(async () => {
      const pods = await cluster.client.list('v1', 'Pod', { namespace: POOL });
      return pods.filter((pod) => conditionOf(pod, 'PodScheduled')).length === REPLICAS;
    });
  },
};
