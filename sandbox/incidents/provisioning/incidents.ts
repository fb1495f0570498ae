import { type Cluster, conditionOf, deployment, namespace, until } from '../../cluster/index.ts';
import type { StagedIncident } from '../incident.ts';
import { karpenter, karpenterCrds, nodePool } from './karpenter.ts';
import {
  AWAITS_ADMISSION,
  verticalAutoscaler,
  vpaAdmission,
  vpaCrd,
  vpaRecommender,
} from './vpa.ts';

/** A pool has used 8 of its 10 CPUs, and the third replica needs a machine of 4. */
export const poolLimit: StagedIncident = {
  name: 'pool-limit',
  async stage(cluster) {
    await cluster.installCrds(karpenterCrds());
    cluster.simulate(karpenter());
    await stagePoolLimit(cluster);
  },
};

export async function stagePoolLimit({ client }: Cluster, version = 'v1'): Promise<void> {
  const requests = { cpu: '3', memory: '1Gi' };
  await client.apply(
    namespace('media'),
    nodePool('batch', { cpu: 10 }, version),
    deployment('media/encoder', { replicas: 3, pool: 'batch', requests }),
  );
  await until(
    async () => {
      const pods = await client.list('v1', 'Pod', { namespace: 'media' });
      const events = await client.list('v1', 'Event', { namespace: 'media' });
      const pending = pods.filter(({ status }) => status.phase !== 'Running');
      return (
        pods.length === 3 &&
        pending.length === 1 &&
        events.some(({ message }) => message.includes('no instance type'))
      );
    },
    { what: 'Karpenter to turn the third replica down' },
  );
}

/** A VerticalPodAutoscaler without a cap gives a pod 100 terabytes of memory. */
export const runawayVpa: StagedIncident = {
  name: 'runaway-vpa',
  async stage(cluster) {
    await cluster.installCrds([vpaCrd]);
    cluster.simulate(vpaRecommender);
    await stageRunawayVpa(cluster);
  },
};

export async function stageRunawayVpa(cluster: Cluster): Promise<void> {
  const { client } = cluster;
  const requests = { cpu: '250m', memory: '512Mi' };
  await cluster.addNode('search-1', { pool: 'search', memory: '7Gi' });
  cluster.simulate(vpaAdmission);
  await client.apply(
    namespace('search'),
    verticalAutoscaler('search/indexer', '100T'),
    deployment('search/indexer', { pool: 'search', requests, spec: AWAITS_ADMISSION }),
  );
  await until(
    async () => {
      const pods = await client.list('v1', 'Pod', { namespace: 'search' });
      return pods.some((pod) => conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable');
    },
    { what: 'the scheduler to turn the resized pod down' },
  );
}
