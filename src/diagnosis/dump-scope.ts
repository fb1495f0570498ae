/** How much of a cluster a dump holds. `kubectl get -n` leaves no mark, so it is judged by the objects. */
import { Namespaces } from '../cluster/objects/namespace.ts';
import { Pods } from '../cluster/objects/pod.ts';
import { Services } from '../cluster/objects/service.ts';
import { Deployments } from '../cluster/objects/workloads.ts';
import type { Snapshot } from '../cluster/snapshot.ts';

function namespacesInUse(snapshot: Snapshot): Set<string | undefined> {
  const objects = [
    ...snapshot.list(Pods),
    ...snapshot.list(Services),
    ...snapshot.list(Deployments),
  ];
  return new Set(objects.map(({ metadata }) => metadata.namespace));
}

/** Whether the snapshot shows what runs anywhere but in this namespace. */
export function seesBeyond(namespace: string | undefined, snapshot: Snapshot): boolean {
  if (snapshot.origin === 'live') return true;
  const namespaces = snapshot.memo(namespacesInUse);
  return namespaces.size > (namespaces.has(namespace) ? 1 : 0);
}

/** A dump of one namespace holds Services and pods, yet says nothing of another namespace's. */
export function seesInto(namespace: string, snapshot: Snapshot): boolean {
  if (snapshot.origin === 'live') return true;
  const namespaces = snapshot.memo(namespacesInUse);
  const isDeleted = snapshot.list(Namespaces).length > 1 && !snapshot.get(Namespaces, namespace);
  return isDeleted || namespaces.size > 1 || namespaces.has(namespace);
}
