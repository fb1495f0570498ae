import { randomUUID } from 'node:crypto';
import { forEach, type Client, type KubeObject, type Simulator } from '../cluster/index.ts';
import { CORE, type Blueprint } from './blueprint.ts';
import { createAll, managed } from './install.ts';
import { advanceDeletion, type Clients } from './machine-deletion.ts';

export interface Behaviour {
  /** Where the Nodes are, if not in the management cluster. */
  workload?: Client;
  /** Stands for kubeadm on a VM that has booted. By default it succeeds. */
  join?: (machine: KubeObject) => Promise<boolean> | boolean;
}

const WATCHED = ['Cluster', 'Machine', 'MachineSet', 'IPAddressClaim', 'InClusterIPPool'];

/** Cluster API's core, the vSphere provider and the in-cluster IPAM provider, for one v1beta1 cluster. */
export function clusterApi(
  blueprint: Blueprint,
  { workload, join = () => true }: Behaviour = {},
): Simulator {
  async function boot(
    machine: KubeObject,
    own: (kind: string) => KubeObject[],
    client: Client,
  ): Promise<void> {
    const { name } = machine.metadata;
    const [pool] = own('InClusterIPPool');
    const claim = own('IPAddressClaim').find(({ metadata }) => metadata.name === `${name}-0-0`);
    if (pool && !claim) return createAll(client, [blueprint.claim(name)]);
    const address = claim?.status?.addressRef?.name;
    if (pool && !address) return;

    const booted = blueprint.machine(name, { state: 'booted', address });
    await client.patchStatus(booted.vm, booted.vm.status);
    await client.patch(machine, { spec: { providerID: booted.machine.spec.providerID } });
    await client.patchStatus(machine, booted.machine.status);
  }

  async function reconcile(
    machine: KubeObject,
    own: (kind: string) => KubeObject[],
    clients: Clients,
  ): Promise<void> {
    const { name, annotations = {}, deletionTimestamp } = machine.metadata;
    if (`${CORE}/paused` in annotations) return;
    if (deletionTimestamp) return advanceDeletion(machine, blueprint, clients);
    if (!machine.status || machine.status.nodeRef) return;
    if (!machine.status.infrastructureReady) return boot(machine, own, clients.management);
    if (!(await join(machine))) return;
    await clients.workload.apply(blueprint.node(name));
    await clients.management.patchStatus(machine, { phase: 'Running', nodeRef: { name } });
  }

  /** A MachineSet counts its deleting Machines, so a stuck one gets no replacement. */
  async function scale(set: KubeObject, client: Client): Promise<void> {
    const machines = await client.list(set.apiVersion, 'Machine', {
      namespace: blueprint.namespace,
    });
    const workers = machines.filter(
      ({ metadata }) => !(`${CORE}/control-plane` in metadata.labels),
    );
    if (workers.length >= set.spec.replicas) return;
    const name = `${set.metadata.name}-${randomUUID().slice(0, 5)}`;
    await createAll(client, managed(blueprint.machine(name, { state: 'new' })));
  }

  return {
    name: `Cluster API for ${blueprint.name}`,
    watch: Object.fromEntries(WATCHED.map((kind) => [kind, blueprint.apiVersionOf(kind)])),
    // The workload cluster is not watched.
    everyMs: 1000,
    async reconcile(seen, management) {
      const own = (kind: string): KubeObject[] =>
        seen(kind).filter(({ metadata }) => metadata.namespace === blueprint.namespace);
      if (own('Cluster').some(({ spec }) => spec.paused)) return;
      const clients = { management, workload: workload ?? management };
      await forEach(own('InClusterIPPool'), (pool) =>
        allocate(pool, own('IPAddressClaim'), management),
      );
      await forEach(own('Machine'), (machine) => reconcile(machine, own, clients));
      await forEach(own('MachineSet'), (set) => scale(set, management));
    },
  };
}

/** A full pool sets no condition and sends no event. Here an address's object is named for it. */
async function allocate(pool: KubeObject, claims: KubeObject[], client: Client): Promise<void> {
  const taken = claims.flatMap(({ status }) => status?.addressRef?.name ?? []);
  const free = pool.spec.addresses.filter((address: string) => !taken.includes(address));
  const open = claims.find(({ status }) => !status?.addressRef);
  const total = pool.spec.addresses.length;
  if (open && free.length > 0) {
    await client.patchStatus(
      open,
      { addressRef: { name: free[0] } },
      open.metadata.resourceVersion,
    );
  } else if (
    pool.status.ipAddresses.free !== free.length ||
    pool.status.ipAddresses.total !== total
  ) {
    await client.patchStatus(pool, {
      ipAddresses: { total, used: taken.length, free: free.length },
    });
  }
}
