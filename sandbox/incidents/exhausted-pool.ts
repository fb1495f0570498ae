import { Blueprint } from '../cluster-api/blueprint.ts';
import { clusterApi } from '../cluster-api/controllers.ts';
import { createAll, installClusterApi, managed } from '../cluster-api/install.ts';
import { until } from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';

const ADDRESS = '192.0.2.41';
const blueprint = new Blueprint('tkg-search', 'search');

/** A scale-up needs one more address than the pool has. It clears when a person adds one. */
export const exhaustedPool: StagedIncident = {
  name: 'exhausted-pool',
  async stage(cluster) {
    const { client } = cluster;
    const first = blueprint.machine('search-md-btz9x', { address: ADDRESS });
    await installClusterApi(cluster, blueprint);
    await createAll(client, [
      blueprint.cluster(),
      ...blueprint.workers(2),
      ...managed(first),
      first.node,
      blueprint.pool([ADDRESS], 1),
      blueprint.claim('search-md-btz9x', ADDRESS),
    ]);
    cluster.simulate(clusterApi(blueprint));

    const kind = 'IPAddressClaim';
    await until(
      async () =>
        (await client.list(blueprint.apiVersionOf(kind), kind, { namespace: blueprint.namespace }))
          .length > 1,
      { what: 'the new Machine to claim an address' },
    );
  },
};
