/** Cluster API's kinds. Each schema reads both v1beta1 and v1beta2. */
import { z } from 'zod';
import { trustedFiles, trustedVariables } from './certificates.ts';
import {
  conditions,
  count,
  flag,
  intOrPercent,
  labelSelector,
  listOf,
  optional,
  section,
  text,
  texts,
} from './fields.ts';
import { defineKind, type Kind } from './kind.ts';
import { type KubeObject, kubeObject } from './object.ts';

export const CLUSTER_API = 'cluster.x-k8s.io';

/** v1beta1 gives `apiVersion`, and v1beta2 `apiGroup`. */
const reference = optional(
  z.object({ apiVersion: text, apiGroup: text, kind: z.string(), name: z.string() }),
);
export type Reference = NonNullable<z.output<typeof reference>>;

/** Each generation keeps the other's conditions in a side field. */
const reported = {
  conditions,
  v1beta2: section({ conditions }),
  deprecated: section({ v1beta1: section({ conditions, failureMessage: text }) }),
  failureReason: text,
  failureMessage: text,
};

const replicaCounts = {
  observedGeneration: count,
  replicas: count,
  readyReplicas: count,
  updatedReplicas: count,
  upToDateReplicas: count,
};

const strategy = section({ type: text, rollingUpdate: section({ maxSurge: intOrPercent }) });
/** v1beta2 moved a MachineDeployment's `strategy`, and a control plane's `rolloutStrategy`, here. */
const rollout = section({ strategy });

function addOn<T extends KubeObject>(
  kind: string,
  prefix: string,
  hides: string,
  schema: z.ZodType<T>,
): Kind<T> {
  return defineKind({ group: prefix + CLUSTER_API, kind, hides, schema, addOn: true });
}

export const Machines = addOn(
  'Machine',
  '',
  'Cluster API Machines that are stuck',
  kubeObject.extend({
    spec: section({
      clusterName: text,
      version: text,
      providerID: text,
      infrastructureRef: reference,
      bootstrap: section({ configRef: reference, dataSecretName: text }),
      nodeDrainTimeout: text,
      nodeVolumeDetachTimeout: text,
      deletion: section({ nodeDrainTimeoutSeconds: count, nodeVolumeDetachTimeoutSeconds: count }),
    }),
    status: section({
      ...reported,
      phase: text,
      lastUpdated: text,
      nodeRef: optional(z.object({ name: z.string() })),
      addresses: listOf(z.object({ type: text, address: text })),
      bootstrapReady: flag,
      infrastructureReady: flag,
      initialization: section({
        bootstrapDataSecretCreated: flag,
        infrastructureProvisioned: flag,
      }),
      deletion: section({ nodeDrainStartTime: text, waitForNodeVolumeDetachStartTime: text }),
    }),
  }),
);
export type Machine = z.output<typeof Machines.schema>;

export const Clusters = addOn(
  'Cluster',
  '',
  'paused clusters, and what their Machines wait for',
  kubeObject.extend({
    spec: section({
      paused: flag,
      controlPlaneEndpoint: section({ host: text, port: count }),
      controlPlaneRef: reference,
      infrastructureRef: reference,
      topology: optional(z.object({ version: text, variables: trustedVariables })),
    }),
    status: section({
      ...reported,
      phase: text,
      infrastructureReady: flag,
      controlPlaneReady: flag,
      initialization: section({ infrastructureProvisioned: flag, controlPlaneInitialized: flag }),
    }),
  }),
);
export type Cluster = z.output<typeof Clusters.schema>;

const machineGroup = kubeObject.extend({
  spec: section({
    clusterName: text,
    paused: flag,
    replicas: count,
    strategy,
    rollout,
    template: section({
      spec: section({ infrastructureRef: reference, bootstrap: section({ configRef: reference }) }),
    }),
  }),
  status: section({ ...reported, ...replicaCounts }),
});
export type MachineGroup = z.output<typeof machineGroup>;

export const MachineDeployments = addOn('MachineDeployment', '', 'worker counts', machineGroup);
export const MachineSets = addOn('MachineSet', '', 'workers that are never made', machineGroup);
export const MachinePools = addOn('MachinePool', '', 'node pools that fail', machineGroup);

export const HealthChecks = addOn(
  'MachineHealthCheck',
  '',
  'why unhealthy Machines are not replaced',
  kubeObject.extend({
    spec: section({ clusterName: text, selector: optional(labelSelector) }),
    status: section(reported),
  }),
);
export type HealthCheck = z.output<typeof HealthChecks.schema>;

export const ControlPlanes = addOn(
  'KubeadmControlPlane',
  'controlplane.',
  "the health of workload clusters' etcd",
  kubeObject.extend({
    spec: section({
      replicas: count,
      version: text,
      rolloutStrategy: strategy,
      rollout,
      kubeadmConfigSpec: section({ files: trustedFiles }),
    }),
    status: section({ ...reported, ...replicaCounts }),
  }),
);
export type ControlPlane = z.output<typeof ControlPlanes.schema>;

export const BootstrapConfigs = addOn(
  'KubeadmConfig',
  'bootstrap.',
  "Machines' bootstrap errors and registry CAs",
  kubeObject.extend({ spec: section({ files: trustedFiles }), status: section(reported) }),
);

export const BootstrapTemplates = addOn(
  'KubeadmConfigTemplate',
  'bootstrap.',
  'the registry CAs that new workers get',
  kubeObject.extend({
    spec: section({ template: section({ spec: section({ files: trustedFiles }) }) }),
  }),
);

export const VSphereVMs = addOn(
  'VSphereVM',
  'infrastructure.',
  'what vCenter says about a Machine',
  kubeObject.extend({
    spec: section({ server: text }),
    status: section({ ...reported, ready: flag, addresses: texts }),
  }),
);
export type VSphereVM = z.output<typeof VSphereVMs.schema>;

export const BareMetalHosts = defineKind({
  group: 'metal3.io',
  kind: 'BareMetalHost',
  hides: 'what Metal3 says about a host',
  addOn: true,
  schema: kubeObject.extend({ status: section({ errorType: text, errorMessage: text }) }),
});
export type BareMetalHost = z.output<typeof BareMetalHosts.schema>;

export const AddressClaims = addOn(
  'IPAddressClaim',
  'ipam.',
  'Machines that wait for an IP address',
  kubeObject.extend({
    spec: section({ poolRef: reference }),
    status: section({ ...reported, addressRef: section({ name: text }) }),
  }),
);
export type AddressClaim = z.output<typeof AddressClaims.schema>;

const addressPool = kubeObject.extend({
  spec: section({ addresses: texts }),
  status: section({ ipAddresses: section({ total: count, used: count, free: count }) }),
});
export type AddressPool = z.output<typeof addressPool>;

export const addressPoolKinds = ['InClusterIPPool', 'GlobalInClusterIPPool'].map((kind) =>
  addOn(kind, 'ipam.', 'whether IP addresses are free', addressPool),
);

export const clusterApiKinds: readonly Kind[] = [
  Machines,
  Clusters,
  MachineDeployments,
  MachineSets,
  MachinePools,
  HealthChecks,
  ControlPlanes,
  BootstrapConfigs,
  BootstrapTemplates,
  VSphereVMs,
  BareMetalHosts,
  AddressClaims,
  ...addressPoolKinds,
];
