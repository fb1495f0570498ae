import { Blueprint } from '../cluster-api/blueprint.ts';
import { clusterApi } from '../cluster-api/controllers.ts';
import { createAll, installClusterApi, managed } from '../cluster-api/install.ts';
import { StackedEtcd } from '../cluster-api/stacked-etcd.ts';
import { until, type Cluster, type KubeObject } from '../cluster/index.ts';
import { startKubeletExec, type KubeletExec } from '../cluster/kubelet-exec.ts';
import type { StagedIncident } from './incident.ts';

export const SURVIVORS = ['billing-cp-bm5zg', 'billing-cp-z7c79'];
export const STALE = 'billing-cp-56z25';
export const JOINING = 'billing-cp-bqb77';
export const blueprint = new Blueprint('tkg-billing', 'billing');

/** Two of three control-plane nodes are up, and a deleted VM's etcd member keeps the third out. */
export const staleEtcdMember: StagedIncident = {
  name: 'stale-etcd-member',
  async stage(cluster) {
    const { etcd } = await stageStaleMember(cluster);
    retryJoin(cluster, etcd);
  },
};

export async function stageStaleMember(
  cluster: Cluster,
): Promise<{ etcd: StackedEtcd; exec: KubeletExec }> {
  const { client, workspace } = cluster;
  const etcd = await StackedEtcd.start(workspace, [...SURVIVORS, STALE]);
  const exec = await startKubeletExec(workspace);
  await etcd.kill(STALE);
  await until(() => etcd.ctl('endpoint', 'health').then(() => true), {
    what: 'etcd to have a leader',
  });

  const message = `etcd member ${STALE} does not have a corresponding machine`;
  const conditions = [
    blueprint.condition('EtcdClusterHealthy', 'False', 'EtcdClusterUnhealthy', message),
  ];
  const survivors = SURVIVORS.flatMap((name, at): KubeObject[] => {
    const parts = blueprint.machine(name, { controlPlane: true, address: `192.0.2.${51 + at}` });
    Object.assign(parts.node.status, exec.nodeStatus);
    return [...managed(parts), parts.node, etcd.podOf(name)];
  });
  await installClusterApi(cluster, blueprint);
  await createAll(client, [
    blueprint.cluster(),
    blueprint.controlPlane({ ready: 2, conditions }),
    ...survivors,
    ...managed(
      blueprint.machine(JOINING, { controlPlane: true, state: 'booted', address: '192.0.2.54' }),
    ),
  ]);
  return { etcd, exec };
}

/** kubeadm on the third VM, and the control plane's report once it has got in. */
export function retryJoin(cluster: Cluster, etcd: StackedEtcd): void {
  async function join({ metadata }: KubeObject): Promise<boolean> {
    if (!etcd.members.get(metadata.name)?.daemon) {
      if ((await etcd.ctl('member', 'list')).includes(STALE)) return false;
      // For a few seconds after any change of members, etcd refuses the next.
      if (
        !(await etcd.join(metadata.name).then(
          () => true,
          () => false,
        ))
      )
        return false;
    }
    const conditions = [blueprint.condition('EtcdClusterHealthy', 'True', undefined, undefined, 0)];
    await cluster.client.patchStatus(blueprint.controlPlane(), { readyReplicas: 3, conditions });
    return true;
  }
  cluster.simulate(clusterApi(blueprint, { join }));
}
