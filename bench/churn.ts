import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, KubeObject } from '../sandbox/cluster/index.ts';
import { healthyCluster } from './generator/cluster.ts';

export const REPLACED_PER_SECOND = 20;

/** Replaces healthy pods with ones of new names until the signal, and returns how many. */
export async function churn(client: Client, pods: number, signal: AbortSignal): Promise<number> {
  const queue: KubeObject[] = [];
  for (const object of healthyCluster(pods)) if (object.kind === 'Pod') queue.push(object);

  let replaced = 0;
  async function replace(): Promise<void> {
    const name = `replacement-${replaced++}`;
    const old = await client.get(queue.shift() as KubeObject);
    const { namespace, labels, annotations, ownerReferences } = old.metadata;
    const made = { ...old, metadata: { name, namespace, labels, annotations, ownerReferences } };
    await client.create(made);
    await client.delete(old, { gracePeriodSeconds: 0 });
    queue.push({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace } });
  }
  while (!signal.aborted) {
    await Promise.all([sleep(1000 / REPLACED_PER_SECOND), replace()]);
  }
  return replaced;
}
