import { Blueprint } from '../cluster-api/blueprint.ts';
import { clusterApi } from '../cluster-api/controllers.ts';
import { createAll, installClusterApi, managed } from '../cluster-api/install.ts';
import {
  conditionOf,
  forEach,
  isTrue,
  namespace,
  podTemplate,
  ref,
  until,
  type Cluster,
  type KubeObject,
  type Simulator,
} from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';
import { powerOff } from './power-off.ts';

const DRIVER = 'csi.vsphere.vmware.com';
const DEAD = 'orders-md-q9gds';
const SPARE = 'orders-md-nx58q';
const blueprint = new Blueprint('tkg-orders', 'orders');

/** A host patch took a VM down. Its Machine drains, and then waits for ever for a volume. */
export const machineDeleting: StagedIncident = {
  name: 'machine-deleting',
  stage: (cluster) => stageMachineDeleting(cluster, cluster),
};

export async function stageMachineDeleting(management: Cluster, workload: Cluster): Promise<void> {
  const dead = blueprint.machine(DEAD, { address: '192.0.2.31' });
  const spare = blueprint.machine(SPARE, { address: '192.0.2.32' });
  await installClusterApi(management, blueprint);
  await createAll(management.client, [
    blueprint.cluster(),
    ...blueprint.workers(2),
    ...managed(dead),
    ...managed(spare),
  ]);

  const { client } = workload;
  workload.simulate(attacher);
  await client.apply(dead.node, namespace('orders'), ...database());
  await until(
    async () =>
      isTrue(await client.get(ref('v1', 'Pod', 'orders/db-0')), 'Ready') &&
      (await client.get(dead.node)).status.volumesAttached,
    { what: 'the database to run on its volume' },
  );
  await client.apply(spare.node);
  await powerOff(workload, DEAD, 25);

  management.simulate(clusterApi(blueprint, { workload: client }));
  await management.client.delete(dead.machine);
  await until(
    async () => conditionOf(await management.client.get(dead.machine), 'VolumeDetachSucceeded'),
    { what: 'the Machine to wait for its volume' },
  );
}

/** Kubernetes' own attach-detach controller makes and deletes the attachments. */
const attacher: Simulator = {
  name: 'vSphere CSI attacher',
  watch: { VolumeAttachment: 'storage.k8s.io/v1' },
  reconcile: (seen, client) =>
    forEach(
      seen('VolumeAttachment').filter(
        ({ spec, status }) => spec.attacher === DRIVER && !status.attached,
      ),
      (attachment) => client.patchStatus(attachment, { attached: true }),
    ),
};

function database(): KubeObject[] {
  const volume = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
  const storage = { storage: '10Gi' };
  const template = podTemplate('db', {
    pool: blueprint.name,
    spec: {
      terminationGracePeriodSeconds: 1,
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
    },
  });
  return [
    {
      ...ref('v1', 'PersistentVolume', 'pv-orders'),
      spec: {
        ...volume,
        capacity: storage,
        csi: { driver: DRIVER, volumeHandle: 'disk-orders' },
        claimRef: { namespace: 'orders', name: 'data' },
      },
    },
    {
      ...ref('v1', 'PersistentVolumeClaim', 'orders/data'),
      spec: { ...volume, volumeName: 'pv-orders', resources: { requests: storage } },
    },
    {
      ...ref('apps/v1', 'StatefulSet', 'orders/db'),
      spec: { replicas: 1, serviceName: 'db', selector: { matchLabels: { app: 'db' } }, template },
    },
  ];
}
