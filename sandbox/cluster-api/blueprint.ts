import { node, ref, type Fields, type KubeObject } from '../cluster/index.ts';

export const CORE = 'cluster.x-k8s.io';
export const MACHINE_FINALIZER = `machine.${CORE}`;
const VERSION = 'v1.28.4';
const MONTH_IN_MINUTES = 30 * 24 * 60;

const GROUPS: Record<string, string> = {
  Cluster: CORE,
  Machine: CORE,
  MachineSet: CORE,
  MachineDeployment: CORE,
  MachineHealthCheck: CORE,
  KubeadmControlPlane: `controlplane.${CORE}`,
  KubeadmConfig: `bootstrap.${CORE}`,
  KubeadmConfigTemplate: `bootstrap.${CORE}`,
  VSphereMachine: `infrastructure.${CORE}`,
  VSphereVM: `infrastructure.${CORE}`,
  IPAddressClaim: `ipam.${CORE}`,
  InClusterIPPool: `ipam.${CORE}`,
};
export const KINDS = Object.keys(GROUPS);

export interface MachineOptions {
  /** `new` has no VM yet, and `booted` has a VM but no Node. */
  state?: 'new' | 'booted' | 'running';
  controlPlane?: boolean;
  address?: string;
  minutesOld?: number;
  deletedMinutesAgo?: number;
  annotations?: Record<string, string>;
  /** In v1beta1's words. Under v1beta2 they go where that keeps them. */
  conditions?: Fields[];
  files?: Fields[];
}

export interface MachineParts {
  machine: KubeObject;
  config: KubeObject;
  infra: KubeObject;
  vm: KubeObject;
  node: KubeObject;
}

/** The objects of one vSphere cluster, valid under the upstream CRDs of either generation. */
export class Blueprint {
  constructor(
    readonly namespace: string,
    readonly name: string,
    readonly generation: 'v1beta1' | 'v1beta2' = 'v1beta1',
    private readonly clock: () => number = Date.now,
  ) {}

  ago(minutes: number): string {
    return new Date(this.clock() - minutes * 60_000).toISOString().replace(/\.\d+Z$/, 'Z');
  }

  condition(type: string, status: string, reason?: string, message?: string, minutes = 60): Fields {
    return { type, status, reason, message, lastTransitionTime: this.ago(minutes) };
  }

  apiVersionOf(kind: string): string {
    const version = kind === 'InClusterIPPool' ? 'v1alpha2' : this.generation;
    return `${GROUPS[kind] ?? `infrastructure.${CORE}`}/${version}`;
  }

  object(
    kind: string,
    name: string,
    fields: Fields = {},
    owner?: [kind: string, name: string],
  ): KubeObject {
    const ownerReferences = owner && [
      { apiVersion: this.apiVersionOf(owner[0]), kind: owner[0], name: owner[1], controller: true },
    ];
    const metadata = {
      name,
      namespace: this.namespace,
      creationTimestamp: this.ago(MONTH_IN_MINUTES),
      ownerReferences,
      ...fields.metadata,
      labels: { [`${CORE}/cluster-name`]: this.name, ...fields.metadata?.labels },
    };
    return { ...ref(this.apiVersionOf(kind), kind, name), ...fields, metadata };
  }

  cluster(spec: Fields = {}): KubeObject {
    return this.object('Cluster', this.name, {
      spec: {
        controlPlaneEndpoint: { host: '192.0.2.10', port: 6443 },
        controlPlaneRef: this.#reference('KubeadmControlPlane', `${this.name}-cp`),
        infrastructureRef: this.#reference('VSphereCluster', this.name),
        ...spec,
      },
      status: { phase: 'Provisioned', ...this.#readiness(true) },
    });
  }

  controlPlane({
    replicas = 3,
    ready = replicas,
    files,
    conditions = [],
  }: Fields = {}): KubeObject {
    const infrastructureRef = this.#reference('VSphereMachineTemplate', this.name);
    const machineTemplate = this.#isOld ? { infrastructureRef } : { spec: { infrastructureRef } };
    const spec = {
      replicas,
      version: VERSION,
      machineTemplate,
      kubeadmConfigSpec: { files, format: 'cloud-config' },
    };
    const status = { replicas, readyReplicas: ready, ...this.#reported(conditions) };
    return this.object('KubeadmControlPlane', `${this.name}-cp`, { spec, status }, [
      'Cluster',
      this.name,
    ]);
  }

  /** A MachineDeployment, its MachineSet and its bootstrap template. */
  workers(replicas: number, files?: Fields[]): KubeObject[] {
    const name = `${this.name}-md`;
    const template = { spec: this.#machineSpec(name, 'Template') };
    const selector = { matchLabels: { [`${CORE}/cluster-name`]: this.name } };
    const group = (): Fields => ({
      spec: { clusterName: this.name, replicas, selector, template },
      status: { replicas, readyReplicas: replicas },
    });
    return [
      this.object('MachineDeployment', name, group()),
      this.object('MachineSet', name, group(), ['MachineDeployment', name]),
      this.object('KubeadmConfigTemplate', name, {
        spec: { template: { spec: { files, format: 'cloud-config' } } },
      }),
    ];
  }

  machine(name: string, options: MachineOptions = {}): MachineParts {
    const {
      state = 'running',
      controlPlane,
      address,
      deletedMinutesAgo,
      conditions = [],
    } = options;
    const { minutesOld = state === 'running' ? MONTH_IN_MINUTES : 120 } = options;
    const hasVm = state !== 'new';
    const providerID = hasVm ? this.providerIdOf(name) : undefined;
    const addresses = hasVm && address ? [address] : undefined;
    const isDeleted = deletedMinutesAgo !== undefined;
    const phase = { new: 'Provisioning', booted: 'Provisioned', running: 'Running' }[state];
    const owner: [string, string] = controlPlane
      ? ['KubeadmControlPlane', `${this.name}-cp`]
      : ['MachineSet', `${this.name}-md`];

    const machine = {
      metadata: {
        creationTimestamp: this.ago(minutesOld),
        deletionTimestamp: isDeleted ? this.ago(deletedMinutesAgo) : undefined,
        finalizers: [MACHINE_FINALIZER],
        annotations: options.annotations,
        labels: controlPlane ? { [`${CORE}/control-plane`]: '' } : {},
      },
      spec: { ...this.#machineSpec(name), providerID },
      status: {
        phase: isDeleted ? 'Deleting' : phase,
        nodeRef: state === 'running' ? { name } : undefined,
        addresses: addresses?.map((ip) => ({ type: 'ExternalIP', address: ip })),
        ...this.#readiness(hasVm),
        ...this.#reported(conditions),
      },
    };
    const vm = (): Fields => ({
      server: 'vcenter.example.com',
      template: 'ubuntu',
      network: { devices: [{ networkName: 'vms' }] },
    });
    return {
      machine: this.object('Machine', name, machine, owner),
      config: this.object(
        'KubeadmConfig',
        name,
        { spec: { files: options.files, format: 'cloud-config' } },
        ['Machine', name],
      ),
      infra: this.object('VSphereMachine', name, { spec: vm() }, ['Machine', name]),
      vm: this.object('VSphereVM', name, { spec: vm(), status: { ready: hasVm, addresses } }, [
        'VSphereMachine',
        name,
      ]),
      node: this.node(name),
    };
  }

  providerIdOf(machine: string): string {
    return `vsphere://${this.namespace}-${machine}`;
  }

  /** Only pods of the pool named after the cluster land on it. */
  node(name: string): KubeObject {
    return node(name, {
      pool: this.name,
      kubeletVersion: VERSION,
      spec: { providerID: this.providerIdOf(name) },
      annotations: {
        [`${CORE}/cluster-name`]: this.name,
        [`${CORE}/cluster-namespace`]: this.namespace,
        [`${CORE}/machine`]: name,
        'volumes.kubernetes.io/controller-managed-attach-detach': 'true',
      },
    });
  }

  pool(addresses: string[], used: number): KubeObject {
    const total = addresses.length;
    return this.object('InClusterIPPool', `${this.name}-nodes`, {
      spec: { addresses, prefix: 24, gateway: '192.0.2.1' },
      status: { ipAddresses: { total, used, free: total - used, outOfRange: 0 } },
    });
  }

  claim(vm: string, address?: string): KubeObject {
    const poolRef = {
      apiGroup: `ipam.${CORE}`,
      kind: 'InClusterIPPool',
      name: `${this.name}-nodes`,
    };
    const status = address ? { addressRef: { name: address } } : undefined;
    return this.object('IPAddressClaim', `${vm}-0-0`, { spec: { poolRef }, status }, [
      'VSphereVM',
      vm,
    ]);
  }

  get #isOld(): boolean {
    return this.generation === 'v1beta1';
  }

  #reference(kind: string, name: string): Fields {
    const apiVersion = this.apiVersionOf(kind);
    return this.#isOld
      ? { apiVersion, kind, name }
      : { apiGroup: apiVersion.split('/')[0], kind, name };
  }

  #machineSpec(name: string, suffix = ''): Fields {
    const configRef = this.#reference(`KubeadmConfig${suffix}`, name);
    return {
      clusterName: this.name,
      version: VERSION,
      bootstrap: { configRef, dataSecretName: suffix ? undefined : name },
      infrastructureRef: this.#reference(`VSphereMachine${suffix}`, name),
    };
  }

  #readiness(ready: boolean): Fields {
    return this.#isOld
      ? { infrastructureReady: ready }
      : { initialization: { infrastructureProvisioned: ready } };
  }

  #reported(conditions: Fields[]): Fields {
    return this.#isOld ? { conditions } : { deprecated: { v1beta1: { conditions } } };
  }
}
