import { ClusterApi } from '../../src/cluster/api/api.ts';
import { loadKubeconfig } from '../../src/cluster/api/kubeconfig.ts';
import { LiveSource } from '../../src/cluster/live/live-source.ts';
import { settle } from '../../src/cluster/snapshot.ts';
import { perform, rehearse } from '../../src/remedies/writes/registry.ts';
import { findingsOn } from './diagnose.ts';

/** The product's reading and writing on a sandbox cluster, without Redis or Slack. */
export function connect(kubeconfig, access = {}) {
  const api = new ClusterApi({ kubeconfig: () => loadKubeconfig(kubeconfig), ...access });

  async function read(reader) {
    const source = new LiveSource(api);
    return settle(source, reader).finally(() => source.stop());
  }

  return {
    api,
    read,
    /** Every waiting time is zero unless `options` say otherwise. */
    findings: (options = {}) =>
      read((snapshot) => findingsOn(snapshot, { stuckAfterMs: 0, ...options })),
    async apply(offer) {
      if (!offer?.plan) throw new Error(`There is no plan to apply: ${offer?.refused}`);
      for (const write of offer.plan.writes) await perform(await rehearse(write, api), api);
    },
    close: () => api.close(),
  };
}
