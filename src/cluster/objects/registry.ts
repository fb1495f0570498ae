import { Budgets, HorizontalAutoscalers } from './budget.ts';
import { clusterApiKinds } from './cluster-api.ts';
import { AutoscalerStatus } from './cluster-autoscaler.ts';
import { Events } from './event.ts';
import { NodeClaims, NodePools } from './karpenter.ts';
import { type Kind, kindId } from './kind.ts';
import { Namespaces } from './namespace.ts';
import { Leases, Nodes } from './node.ts';
import { openshiftKinds } from './openshift.ts';
import { Definitions, otherKind } from './other.ts';
import { Pods } from './pod.ts';
import { Quotas } from './quota.ts';
import { ApiServices, Services, webhookKinds } from './service.ts';
import { Attachments, Claims, StorageClasses, Volumes, VolumeSnapshots } from './storage.ts';
import { VerticalAutoscalers } from './vpa.ts';
import { CronJobs, workloadKinds } from './workloads.ts';

/** Every kind with a schema of its own. Dumps are trimmed by it, and the read-only role follows it. */
export const kinds: readonly Kind[] = [
  Pods,
  Nodes,
  Leases,
  Namespaces,
  Events,
  ...workloadKinds,
  CronJobs,
  Quotas,
  Claims,
  Volumes,
  StorageClasses,
  Attachments,
  VolumeSnapshots,
  Services,
  ApiServices,
  ...webhookKinds,
  Budgets,
  HorizontalAutoscalers,
  Definitions,
  ...clusterApiKinds,
  ...openshiftKinds,
  NodePools,
  NodeClaims,
  AutoscalerStatus,
  VerticalAutoscalers,
];

const byId = new Map(kinds.map((kind) => [kind.id, kind]));

/** The way to read any kind that an object refers to. */
export function kindFor(group: string, kind: string): Kind {
  return byId.get(kindId(group, kind)) ?? otherKind(group, kind);
}
