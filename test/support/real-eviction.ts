import { ApiError } from '../../sandbox/cluster/index.ts';

/** The API server's answer to a dry-run eviction. */
export async function realEviction(client, { metadata: { name, namespace } }) {
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
  try {
    await client.request('POST', `${path}?dryRun=All`, {
      ...body,
      deleteOptions: { dryRun: ['All'] },
    });
    return 'allowed';
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.message.includes('more than one PodDisruptionBudget')) return 'overlap';
    if (error.status === 429) return 'spent';
    throw error;
  }
}
