import type { z } from 'zod';
import {
  conditions,
  count,
  listOf,
  optional,
  requirement,
  section,
  taint,
  text,
  textMap,
  writtenQuantities,
} from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const NODE_POOL_LABEL = 'karpenter.sh/nodepool';

/** v1 names the class's API group, and v1beta1 its apiVersion. Otherwise they agree on these fields. */
const claimSpec = {
  nodeClassRef: section({ group: text, apiVersion: text, kind: text, name: text }),
  requirements: listOf(requirement),
  taints: listOf(taint),
  terminationGracePeriod: text,
  resources: section({ requests: textMap }),
};

export const NodePools = defineKind({
  group: 'karpenter.sh',
  kind: 'NodePool',
  hides: 'why Karpenter makes no node for a pod',
  addOn: true,
  schema: kubeObject.extend({
    spec: section({
      limits: optional(writtenQuantities),
      replicas: count,
      template: section({ metadata: section({ labels: textMap }), spec: section(claimSpec) }),
    }),
    status: section({ conditions, resources: textMap }),
  }),
});
export type NodePool = z.output<typeof NodePools.schema>;

export const NodeClaims = defineKind({
  group: 'karpenter.sh',
  kind: 'NodeClaim',
  hides: 'machines that never launch, join or go',
  addOn: true,
  schema: kubeObject.extend({
    spec: section(claimSpec),
    status: section({ conditions, nodeName: text, providerID: text, allocatable: textMap }),
  }),
});
export type NodeClaim = z.output<typeof NodeClaims.schema>;
