import type { KubeConfig } from '@kubernetes/client-node';
import type { AccessSettings } from './settings.ts';
import { MINUTE } from '../../text/duration.ts';
import type { Access, ClusterApi } from './api.ts';
import { loadKubeconfig } from './kubeconfig.ts';
import { kubeconfigFromSecret } from './kubeconfig-secret.ts';

/** Cluster API renews a kubeconfig Secret at half of its life, and a re-created cluster has a new one. */
const SECRET_FRESH_MS = 5 * MINUTE;

/** Nothing is read until the first request. Call `kubeconfig()` to find a faulty file at once. */
export function accessFrom(settings: AccessSettings): Access {
  const { kubeconfig: path, context, workloadClusters, ssh } = settings;

  function workloadKubeconfig(cluster: string, management: ClusterApi): Access['kubeconfig'] {
    const named = workloadClusters?.contexts[cluster];
    if (named) return kept(() => loadKubeconfig(path, named));
    if (workloadClusters?.fromSecrets) {
      return kept(() => kubeconfigFromSecret(cluster, management), SECRET_FRESH_MS);
    }
    return () => Promise.reject(new Error('no context is set for it under workloadClusters'));
  }

  return {
    kubeconfig: kept(() => loadKubeconfig(path, context)),
    workloadCluster: (cluster, management) => ({
      kubeconfig: workloadKubeconfig(cluster, management),
    }),
    ssh,
  };
}

/** A KubeConfig holds the tokens of its credential plugin, so it is kept. A failure is not. */
function kept(load: () => Promise<KubeConfig>, forMs = Infinity): Access['kubeconfig'] {
  let last: { config: KubeConfig; loadedAt: number } | undefined;
  return async (rejected) => {
    if (!last || rejected || Date.now() - last.loadedAt >= forMs) {
      last = { config: await load(), loadedAt: Date.now() };
    }
    return last.config;
  };
}
