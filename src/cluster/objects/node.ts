import { z } from 'zod';
import { conditions, flag, listOf, section, taint, text, textMap, texts } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Nodes = defineKind({
  group: '',
  kind: 'Node',
  hides: 'why a pod fits no node, dead nodes and drains',
  schema: kubeObject.extend({
    spec: section({ unschedulable: flag, providerID: text, taints: listOf(taint) }),
    status: section({
      allocatable: textMap,
      capacity: textMap,
      conditions,
      addresses: listOf(z.object({ type: z.string(), address: z.string() })),
      nodeInfo: section({ kubeletVersion: text, architecture: text }),
      volumesAttached: listOf(z.object({ name: z.string() })),
      volumesInUse: texts,
    }),
  }),
});
export type Node = z.output<typeof Nodes.schema>;

export const Leases = defineKind({
  group: 'coordination.k8s.io',
  kind: 'Lease',
  hides: 'when each kubelet last reported',
  addOn: true,
  perNamespace: true,
  schema: kubeObject.extend({ spec: section({ renewTime: text, holderIdentity: text }) }),
});

export const NODE_LEASE_NAMESPACE = 'kube-node-lease';
export const CONTROL_PLANE_LABEL = 'node-role.kubernetes.io/control-plane';
export const MASTER_LABEL = 'node-role.kubernetes.io/master';
