/** What the bot may do in a cluster follows from what its code and playbooks read and write. */
import { Events } from '../cluster/objects/event.ts';
import { Pods } from '../cluster/objects/pod.ts';
import { kinds } from '../cluster/objects/registry.ts';
import { ETCD_NAMESPACE } from '../cluster/probes/etcd.ts';
import type { Library } from '../playbooks/library.ts';
import type { Remedy } from '../remedies/remedy.ts';
import { coversSecrets, type Right, rightNamed, rightTo } from './rule.ts';

export const READ = ['get', 'list', 'watch'];
/** Every write is preceded by a read of its target. */
export const PATCH = ['get', 'patch'];

/**
 * Kinds that a chain reaches through a reference, so that no code names them. Cluster API's
 * bootstrap group is left out, as some providers keep a cluster's credentials in those objects.
 */
const FOLLOWED = [
  // What Machines and Clusters refer to
  '*.cluster.x-k8s.io',
  '*.controlplane.cluster.x-k8s.io',
  '*.infrastructure.cluster.x-k8s.io',
  '*.ipam.cluster.x-k8s.io',
  '*.vmware.infrastructure.cluster.x-k8s.io',
  'virtualmachines.vmoperator.vmware.com',
  // Karpenter's node classes
  '*.karpenter.k8s.aws',
  '*.karpenter.azure.com',
  '*.karpenter.k8s.gcp',
  'nodeclasses.eks.amazonaws.com',
  // What often keeps a namespace terminating
  'ingresses.networking.k8s.io',
  '*.gateway.networking.k8s.io',
  '*.snapshot.storage.k8s.io',
];

export const LOG_RIGHT = rightTo(['get'], Pods, 'log');
export const EVENT_RIGHT = rightTo(['create'], Events);

/** Never Secrets, even where a playbook detects on them: that is for an administrator to grant. */
export function readRights(library: Library): Right[] {
  return [...kindRights(library), ...FOLLOWED.map((name) => rightNamed(READ, name))].filter(
    (right) => !coversSecrets(right),
  );
}

/** The kinds that are read by name. */
export function kindRights(library: Library): Right[] {
  return [...kinds, ...library.kinds].map((kind) => rightTo(READ, kind));
}

export function usesExec({ needs }: Remedy): boolean {
  return needs.some(({ subresource }) => subresource === 'exec');
}

export function remedyRights({ needs }: Remedy): Right[] {
  return needs.map(({ kind, verb, subresource }) =>
    // An exec over a WebSocket is a `get`, and since Kubernetes 1.35 needs `create` too.
    subresource === 'exec'
      ? { ...rightTo(['get', verb], kind, subresource), namespace: ETCD_NAMESPACE }
      : rightTo(subresource ? [verb] : ['get', verb], kind, subresource),
  );
}
