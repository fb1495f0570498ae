/** A deleted namespace that a custom resource's finalizer holds, and a cluster around it. */
import { deleted, namespace, node, object, pod, service } from './deletions.ts';

export const cluster = [node('a'), node('b'), service('default/kubernetes'), pod('shop/web', 'a')];
export const remaining = (resource, finalizer) => ({
  ContentRemaining: `Some resources are remaining: ${resource} has 2 resource instances`,
  FinalizersRemaining: `Some content in the namespace has finalizers remaining: ${finalizer} in 2 resource instances`,
});
export const FINALIZER = 'queues.example.com/drain';
export const queue = (name, finalizers = [FINALIZER], more = {}) =>
  deleted(object('queues.example.com/v1', 'Queue', `old/${name}`, more), { finalizers });
export const old = namespace('old', remaining('queues.queues.example.com', FINALIZER));
