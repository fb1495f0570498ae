import { setTimeout as sleep } from 'node:timers/promises';
import {
  conditionOf,
  deployment,
  namespace,
  ref,
  until,
  type Cluster,
  type Fields,
  type KubeObject,
} from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';

const POOL = 'rke2';
const NAMESPACE = 'storefront';
const MAINTENANCE_MS = 5000;

export const DRAINED_NODE = 'rke2-worker-1';
export const WEB_BUDGET = budget(`${NAMESPACE}/web-pdb`, 'web', { minAvailable: '50%' });

export function budget(path: string, app: string, spec: Fields): KubeObject {
  const selector = { matchLabels: { app } };
  return { ...ref('policy/v1', 'PodDisruptionBudget', path), spec: { selector, ...spec } };
}

/** Runs the real `kubectl drain`, which retries until the node is empty or the cluster stops. */
export function drain(cluster: Cluster, node: string): Promise<string> {
  const output = cluster.kubectl(['drain', node, '--ignore-daemonsets']);
  // A drain that is still blocked when the cluster stops has nobody waiting for it.
  output.catch(() => undefined);
  return output;
}

/**
 * Two workers, three replicas and minAvailable 50%. The first evicted replica finds no room on the
 * other worker, so the budget holds the second. `drained` resolves with what kubectl printed.
 */
export async function stageBlockedDrain(cluster: Cluster): Promise<{ drained: Promise<string> }> {
  const { client } = cluster;
  const worker = { pool: POOL, kubeletVersion: 'v1.28.11+rke2r1' };
  await cluster.addNode(DRAINED_NODE, { ...worker, cpu: '2500m' });
  await cluster.addNode('rke2-worker-2', { ...worker, cpu: '1500m' });
  await client.apply(
    namespace(NAMESPACE),
    deployment(`${NAMESPACE}/web`, { replicas: 3, pool: POOL, requests: { cpu: '1' } }),
    WEB_BUDGET,
  );
  await until(async () => (await client.get(WEB_BUDGET)).status.currentHealthy === 3, {
    what: 'three healthy replicas',
  });

  const drained = drain(cluster, DRAINED_NODE);
  await until(
    async () => {
      const pods = await client.list('v1', 'Pod', { namespace: NAMESPACE });
      const { status } = await client.get(WEB_BUDGET);
      const turnedDown = pods.some(
        (pod) => conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable',
      );
      return turnedDown && pods.length === 3 && status.currentHealthy === 2;
    },
    { what: 'the scheduler to turn the replacement down' },
  );
  return { drained };
}

/** Once the drain ends the node is serviced and uncordoned, and the waiting replicas return to it. */
export const blockedDrain: StagedIncident = {
  name: 'blocked-drain',
  async stage(cluster) {
    const { drained } = await stageBlockedDrain(cluster);
    drained
      .then(() => sleep(MAINTENANCE_MS, undefined, { ref: false }))
      .then(() => cluster.kubectl(['uncordon', DRAINED_NODE]))
      .catch(() => undefined);
  },
};
