/** What goes with an object once its deletion completes. */
import type { KubeObject } from '../../cluster/objects/object.ts';
import { type Claim, Claims, Volumes } from '../../cluster/objects/storage.ts';
import { Deployments, StatefulSets } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { listed } from '../../text/phrases.ts';

/** The worst that becomes of the data behind these claims, as a clause about each of them. */
export function fateOfData(claims: readonly Claim[], snapshot: Snapshot): string {
  const policies = claims.map(
    ({ spec }) => snapshot.get(Volumes, spec.volumeName)?.spec.persistentVolumeReclaimPolicy,
  );
  if (policies.every((policy) => policy === 'Retain'))
    return 'its volume and the data on it are kept';
  return policies.every((policy) => policy === 'Delete')
    ? 'its volume and the data on it will be deleted'
    : 'its data may be deleted with it';
}

/** A sentence on the data, or on the workloads and claims that these objects own. Empty if there are none. */
export function lossesWith(objects: readonly KubeObject[], snapshot: Snapshot): string {
  const claims = objects.filter((object): object is Claim => object.kind === Claims.kind);
  if (claims.length > 0) return ` When a claim goes, ${fateOfData(claims, snapshot)}.`;

  const uids = new Set(objects.flatMap(({ metadata }) => metadata.uid ?? []));
  const namespace = objects[0]?.metadata.namespace;
  const owned = [Claims, StatefulSets, Deployments]
    .flatMap((kind) => snapshot.list<KubeObject>(kind, namespace))
    .filter(({ metadata }) => metadata.ownerReferences.some(({ uid = '' }) => uids.has(uid)))
    .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  return owned.length > 0 ? ` Kubernetes then deletes what is owned: ${listed(owned)}.` : '';
}
