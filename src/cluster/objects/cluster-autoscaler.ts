import { section, text } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

const only = { namespace: 'kube-system', name: 'cluster-autoscaler-status' };

/** The one object that shows a cluster-autoscaler which runs outside the cluster, as on GKE and AKS. */
export const AutoscalerStatus = defineKind({
  id: `ConfigMap/${only.namespace}/${only.name}`,
  group: '',
  kind: 'ConfigMap',
  hides: 'whether cluster-autoscaler can add a node, and why not',
  addOn: true,
  only,
  schema: kubeObject.extend({ data: section({ status: text }) }),
});
