import type { Taint } from '../../cluster/objects/fields.ts';
import type { Node } from '../../cluster/objects/node.ts';
import type { PodSpec, Toleration } from '../../cluster/objects/pod.ts';
import { listed } from '../../text/phrases.ts';
import { meets } from '../selectors.ts';
import type { Constraint } from './constraint.ts';

export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** Taints that mirror a node's health, in words. Tolerating one is never the fix. */
const AILMENTS = new Map([
  ['node.kubernetes.io/unreachable', 'is unreachable'],
  ['node.kubernetes.io/not-ready', 'is NotReady'],
  ['node.kubernetes.io/out-of-service', 'is out of service'],
  ['node.kubernetes.io/disk-pressure', 'has DiskPressure (disk-pressure taint)'],
  ['node.kubernetes.io/memory-pressure', 'has MemoryPressure (memory-pressure taint)'],
  ['node.kubernetes.io/pid-pressure', 'has PIDPressure (pid-pressure taint)'],
  ['node.kubernetes.io/network-unavailable', 'has no pod network (network-unavailable taint)'],
  ['node.cloudprovider.kubernetes.io/shutdown', 'is shut down'],
  [
    'node.cloudprovider.kubernetes.io/uninitialized',
    'is still tainted uninitialized, which the cloud-controller-manager should have cleared',
  ],
  ['node.cilium.io/agent-not-ready', 'is still tainted node.cilium.io/agent-not-ready'],
]);

/** How autoscalers cordon a node that they are about to remove. */
const LEAVING = new Set([
  CORDON.key,
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
  'ToBeDeletedByClusterAutoscaler',
]);

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(({ key, operator, value = '', effect }) => {
    if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
    if (!operator || operator === 'Equal') return value === (taint.value ?? '');
    return meets({ value: taint.value ?? '' }, { key: 'value', operator, values: [value] });
  });
}

/** The taints that keep a pod off. PreferNoSchedule never does. */
export function untolerated(spec: PodSpec, taints: readonly Taint[]): Taint[] {
  return taints.filter((taint) => repels(taint, spec));
}

function repels(taint: Taint, spec: PodSpec): boolean {
  return taint.effect !== 'PreferNoSchedule' && !tolerates(spec.tolerations, taint);
}

export function taintText({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

export function taintConstraints(spec: PodSpec): Constraint[] {
  const key = JSON.stringify(spec.tolerations);
  const isAilment = (taint: Taint): boolean => AILMENTS.has(taint.key) && repels(taint, spec);
  const isLeaving = (taint: Taint): boolean => LEAVING.has(taint.key) && repels(taint, spec);
  const isReserved = (taint: Taint): boolean =>
    !AILMENTS.has(taint.key) && !LEAVING.has(taint.key) && repels(taint, spec);
  const reserved = (node: Node): string =>
    listed(node.spec.taints.filter(isReserved).map(taintText));

  return [
    {
      type: 'taint',
      key,
      wants: 'no untolerated taint',
      allows: (node) => !node.spec.taints.some(isReserved),
      lack: (node) => `has the untolerated taint ${reserved(node)}`,
      change: (node) => `tolerate ${reserved(node)}, if the pod belongs on such a node`,
    },
    {
      type: 'down',
      key,
      wants: 'a healthy node',
      allows: (node) => !node.spec.taints.some(isAilment),
      lack: (node) => AILMENTS.get(node.spec.taints.find(isAilment)?.key ?? '') ?? 'is unhealthy',
      change: (node) => `repair ${node.metadata.name}`,
    },
    {
      type: 'cordon',
      key,
      wants: 'a node that is not cordoned',
      allows: ({ spec: { unschedulable, taints } }) =>
        !(unschedulable && repels(CORDON, spec)) && !taints.some(isLeaving),
      lack: ({ spec: { unschedulable, taints } }) =>
        unschedulable ? 'is cordoned' : `is being removed (taint ${taints.find(isLeaving)?.key})`,
      change: ({ spec: { unschedulable }, metadata: { name } }) =>
        unschedulable ? `uncordon ${name} once its maintenance is over` : `replace ${name}`,
    },
  ];
}
