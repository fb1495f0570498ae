import { Namespaces } from '../cluster/objects/namespace.ts';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { ownerOf } from './owners.ts';

/** Whether an annotation is set on an object, on the workloads above it or on its namespace. */
export function isMarked(object: KubeObject, annotation: string, snapshot: Snapshot): boolean {
  const owner = ownerOf(object, snapshot);
  const namespace = snapshot.get(Namespaces, object.metadata.namespace);
  return [object, owner, owner && ownerOf(owner, snapshot), namespace].some((holder) => {
    const value = holder?.metadata.annotations[annotation];
    return value !== undefined && value.toLowerCase() !== 'false';
  });
}
