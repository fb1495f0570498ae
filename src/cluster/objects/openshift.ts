import { z } from 'zod';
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
  textMap,
} from './fields.ts';
import { defineKind, type Kind } from './kind.ts';
import type { Node } from './node.ts';
import { kubeObject } from './object.ts';

export const ClusterVersions = defineKind({
  group: 'config.openshift.io',
  kind: 'ClusterVersion',
  hides: 'stalled OpenShift upgrades',
  addOn: true,
  schema: kubeObject.extend({
    spec: section({ desiredUpdate: section({ version: text, image: text }) }),
    status: section({
      conditions,
      desired: section({ version: text }),
      history: listOf(z.object({ state: text, version: text, startedTime: text })),
    }),
  }),
});
export type ClusterVersion = z.output<typeof ClusterVersions.schema>;

export const ClusterOperators = defineKind({
  group: 'config.openshift.io',
  kind: 'ClusterOperator',
  hides: 'which operator holds an upgrade',
  addOn: true,
  schema: kubeObject.extend({
    status: section({
      conditions,
      versions: listOf(z.object({ name: text, version: text })),
      relatedObjects: listOf(z.object({ resource: text, name: text })),
    }),
  }),
});
export type ClusterOperator = z.output<typeof ClusterOperators.schema>;

export const ConfigPools = defineKind({
  group: 'machineconfiguration.openshift.io',
  kind: 'MachineConfigPool',
  hides: 'nodes that do not take a new configuration',
  addOn: true,
  schema: kubeObject.extend({
    spec: section({
      paused: flag,
      maxUnavailable: intOrPercent,
      nodeSelector: optional(labelSelector),
    }),
    status: section({ conditions, machineCount: count, updatedMachineCount: count }),
  }),
});
export type ConfigPool = z.output<typeof ConfigPools.schema>;

const hooks = listOf(z.object({ name: text, owner: text }));

export const OpenShiftMachines = defineKind({
  group: 'machine.openshift.io',
  kind: 'Machine',
  hides: "OpenShift's stuck Machines",
  addOn: true,
  schema: kubeObject.extend({
    spec: section({ lifecycleHooks: section({ preDrain: hooks, preTerminate: hooks }) }),
    status: section({
      phase: text,
      errorMessage: text,
      nodeRef: section({ name: text }),
      conditions,
      providerStatus: section({ conditions }),
    }),
  }),
});
export type OpenShiftMachine = z.output<typeof OpenShiftMachines.schema>;

const configMap = kubeObject.extend({ data: textMap });

function oneConfigMap(namespace: string, name: string): Kind<z.output<typeof configMap>> {
  return defineKind({
    id: `ConfigMap/${namespace}/${name}`,
    group: '',
    kind: 'ConfigMap',
    hides: 'which acknowledgement an upgrade lacks',
    addOn: true,
    only: { namespace, name },
    schema: configMap,
  });
}

export const AdminGates = oneConfigMap('openshift-config-managed', 'admin-gates');
export const AdminAcks = oneConfigMap('openshift-config', 'admin-acks');

export const openshiftKinds = [
  ClusterVersions,
  ClusterOperators,
  ConfigPools,
  OpenShiftMachines,
  AdminGates,
  AdminAcks,
];

export interface MachineConfigState {
  current: string | undefined;
  updating: boolean;
  draining: boolean;
  /** The daemon's reason, when it has given up. */
  failure: string | undefined;
}

/** What the machine-config daemon and controller tell each other in a node's annotations. */
export function machineConfigOf({ metadata }: Node): MachineConfigState {
  const read = (key: string): string | undefined =>
    metadata.annotations[`machineconfiguration.openshift.io/${key}`];
  const state = read('state');
  const request = read('desiredDrain') ?? '';
  return {
    current: read('currentConfig'),
    updating: state === 'Working' || read('currentConfig') !== read('desiredConfig'),
    draining: request.startsWith('drain') && request !== read('lastAppliedDrain'),
    failure:
      state === 'Degraded' || state === 'Unreconcilable' ? read('reason') || state : undefined,
  };
}
