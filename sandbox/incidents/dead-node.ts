import { isTrue, namespace, podTemplate, ref, until } from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';
import { powerOff } from './power-off.ts';

const POOL = 'ledger';
const DEAD = 'ledger-node-1';
const SPARE = 'ledger-node-2';
const POD = ref('v1', 'Pod', 'ledger/ledger-0');
const SELECTOR = { matchLabels: { app: 'ledger' } };

/** A StatefulSet's pod stays Terminating on a machine that is off. Its budget looks guilty, and is not. */
export const deadNode: StagedIncident = {
  name: 'dead-node',
  async stage(cluster) {
    const { client } = cluster;
    const options = { pool: POOL, kubeletVersion: 'v1.28.11+rke2r1' };
    // Kubernetes' own taint eviction deletes the pod, here without its usual five minutes' wait.
    const impatient = {
      key: 'node.kubernetes.io/unreachable',
      operator: 'Exists',
      effect: 'NoExecute',
      tolerationSeconds: 0,
    };
    const template = podTemplate('ledger', {
      pool: POOL,
      spec: { terminationGracePeriodSeconds: 1, tolerations: [impatient] },
    });

    await cluster.addNode(DEAD, options);
    await client.apply(
      namespace('ledger'),
      {
        ...ref('apps/v1', 'StatefulSet', 'ledger/ledger'),
        spec: { replicas: 1, serviceName: 'ledger', selector: SELECTOR, template },
      },
      {
        ...ref('policy/v1', 'PodDisruptionBudget', 'ledger/ledger'),
        spec: { minAvailable: '50%', selector: SELECTOR },
      },
    );
    await until(async () => isTrue(await client.get(POD), 'Ready'), { what: 'the ledger to run' });

    await cluster.addNode(SPARE, options);
    await powerOff(cluster, DEAD, 25);
    await until(
      async () => Date.parse((await client.get(POD)).metadata.deletionTimestamp) < Date.now(),
      {
        what: 'the ledger to pass its deletion deadline',
      },
    );
  },
};
