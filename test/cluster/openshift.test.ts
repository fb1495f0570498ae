import { afterAll, beforeAll, expect, it } from 'vitest';
import { ref, smallCrd, startCluster, until } from '../../sandbox/cluster/index.ts';
import { openshiftUpgrade } from '../../sandbox/incidents/openshift-upgrade.ts';
import { connect } from '../support/live.ts';
import { about, offering } from '../support/offering.ts';

let cluster, bot;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installCrds([
    smallCrd('config.openshift.io', 'ClusterVersion', ['v1'], 'Cluster'),
    smallCrd('config.openshift.io', 'ClusterOperator', ['v1'], 'Cluster'),
    smallCrd('machineconfiguration.openshift.io', 'MachineConfigPool', ['v1'], 'Cluster'),
  ]);
  bot = connect(cluster.botKubeconfig);
});

afterAll(async () => {
  await bot?.close();
  await cluster?.stop();
});

it('clears the OpenShift upgrade by labelling the masters, and then unpauses their pool', async () => {
  await openshiftUpgrade.stage(cluster);
  const { offer } = await offering(bot, 'ClusterVersion/version', 'label-masters');
  expect(offer.plan.effect).toBe('The pod will then fit master-0, master-1 and master-2.');
  await bot.apply(offer);
  await until(async () => !(await about(bot, 'ClusterVersion/version')));

  const pool = ref('machineconfiguration.openshift.io/v1', 'MachineConfigPool', 'master');
  pool.metadata.labels = {
    'operator.machineconfiguration.openshift.io/required-for-upgrade': '',
  };
  await cluster.client.apply(
    {
      ...pool,
      spec: {
        paused: true,
        nodeSelector: { matchLabels: { 'node-role.kubernetes.io/master': '' } },
      },
      status: { machineCount: 3, updatedMachineCount: 0 },
    },
    {
      ...ref('config.openshift.io/v1', 'ClusterOperator', 'machine-config'),
      status: { conditions: [{ type: 'Degraded', status: 'True' }] },
    },
  );
  await cluster.client.patchStatus(ref('config.openshift.io/v1', 'ClusterVersion', 'version'), {
    history: [{ state: 'Partial' }],
  });
  await bot.apply((await offering(bot, 'ClusterVersion/version', 'unpause-pool')).offer);
  expect((await cluster.client.get(pool)).spec.paused).toBe(false);
});
