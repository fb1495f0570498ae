import { ref, timestamp, type Cluster } from '../cluster/index.ts';

/** A machine that went off some time ago, so that its kubelet's Lease is as old as its silence. */
export async function powerOff(cluster: Cluster, name: string, minutesAgo: number): Promise<void> {
  await cluster.makeUnreachable(name, minutesAgo);
  await cluster.client.apply({
    ...ref('coordination.k8s.io/v1', 'Lease', `kube-node-lease/${name}`),
    spec: { holderIdentity: name, renewTime: timestamp(minutesAgo + 1).replace('Z', '.000000Z') },
  });
}
