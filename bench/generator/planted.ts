import assert from 'node:assert/strict';
import { namespace, node, pod } from '../../sandbox/cluster/builders.ts';
import { smallCrd } from '../../sandbox/cluster/crds.ts';
import { type Fields, type KubeObject, ref } from '../../sandbox/cluster/objects.ts';
import { condition, LONG_AGO, workload } from './workload.ts';

export const TYPO = 'planted/typo';

export const CRDS = [
  smallCrd('cluster.x-k8s.io', 'Machine', ['v1beta1']),
  smallCrd('karpenter.sh', 'NodeClaim', ['v1'], 'Cluster'),
  smallCrd('machineconfiguration.openshift.io', 'MachineConfigPool', ['v1'], 'Cluster'),
];

const UNSCHEDULED = [undefined, undefined, undefined];

function deleting(object: KubeObject, finalizer: string, annotations?: Fields): KubeObject {
  const held = { deletionTimestamp: LONG_AGO, finalizers: [finalizer], annotations };
  return { ...object, metadata: { ...object.metadata, ...held } };
}

/** By the cause that a diagnosis must name. */
const INCIDENTS: Record<string, () => KubeObject[]> = {
  'no-node-has-label': () => [
    node('fast-disk', { labels: { 'storage-tier': 'nvme' } }),
    ...workload(TYPO, { nodes: UNSCHEDULED, spec: { nodeSelector: { 'storage-tier': 'nmve' } } }),
  ],
  'request-exceeds-nodes': () => [
    ...workload('planted/large', { nodes: UNSCHEDULED, requests: { memory: '100Gi' } }),
  ],
  'budget-allows-none': () => [
    node('draining', {
      spec: {
        unschedulable: true,
        taints: [
          { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule', timeAdded: LONG_AGO },
          { key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule', timeAdded: LONG_AGO },
        ],
      },
    }),
    ...workload('planted/strict', { nodes: ['draining', 'draining'], maxUnavailable: 0 }),
  ],
  'finalizer-held': () => [
    deleting(
      { ...pod('planted/held', { spec: { nodeName: 'fast-disk' } }), status: { phase: 'Failed' } },
      'example.com/archive',
    ),
  ],
  'deletion-hook-held': () => [
    deleting(
      {
        ...ref('cluster.x-k8s.io/v1beta1', 'Machine', 'planted/retiring'),
        spec: { clusterName: 'edge' },
        status: {
          phase: 'Deleting',
          conditions: [
            condition('PreTerminateDeleteHookSucceeded', 'False', {
              reason: 'WaitingExternalHook',
            }),
          ],
        },
      },
      'machine.cluster.x-k8s.io',
      { 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup': 'backup-operator' },
    ),
  ],
  'provider-out-of-capacity': () => [
    {
      ...ref('karpenter.sh/v1', 'NodeClaim', 'spot-1'),
      spec: { resources: { requests: { cpu: '2', memory: '4Gi', pods: '3' } } },
      status: {
        conditions: [
          condition('Launched', 'False', {
            reason: 'InsufficientCapacityError',
            message: 'all requested instance types were unavailable during launch',
          }),
        ],
      },
    },
  ],
  'config-render-failed': () => [
    {
      ...ref('machineconfiguration.openshift.io/v1', 'MachineConfigPool', 'infra'),
      spec: { configuration: { name: 'rendered-infra-2' } },
      status: {
        machineCount: 3,
        updatedMachineCount: 0,
        conditions: [
          condition('Degraded', 'True'),
          condition('RenderDegraded', 'True', { message: 'could not render: invalid ignition' }),
        ],
      },
    },
  ],
};

export const PLANTED_CAUSES = Object.keys(INCIDENTS).sort();

export function planted(): KubeObject[] {
  return [namespace('planted'), ...Object.values(INCIDENTS).flatMap((objects) => objects())];
}

/** A figure counts only if `diagnose -o json` found what was planted, and nothing else. */
export function verifyDiagnosis(json: string): void {
  const { incidents } = JSON.parse(json) as { incidents: { cause: string }[] };
  assert.deepEqual(incidents.map(({ cause }) => cause).sort(), PLANTED_CAUSES);
}
