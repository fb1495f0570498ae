import type { Kind } from '../cluster/objects/kind.ts';
import { controllerOf, groupOf, type KubeObject, refOf } from '../cluster/objects/object.ts';
import { type Workload, workloadKinds } from '../cluster/objects/workloads.ts';
import type { Snapshot } from '../cluster/snapshot.ts';

/** A CronJob names each Job after the minute it was due, counted from the epoch. */
const CRON_SUFFIX = /-\d{8}$/;

/** What a person would call the object's workload, worked out from names so that nothing is read. */
export function workloadNameOf(object: KubeObject): { kind: string; name: string } {
  const owner = controllerOf(object);
  if (object.kind !== 'Pod' || !owner || owner.kind === 'Node') {
    return { kind: object.kind, name: object.metadata.name };
  }
  if (owner.kind === 'Job' && CRON_SUFFIX.test(owner.name)) {
    return { kind: 'CronJob', name: owner.name.replace(CRON_SUFFIX, '') };
  }
  const hash = object.metadata.labels['pod-template-hash'];
  if (owner.kind === 'ReplicaSet' && hash && owner.name.endsWith(`-${hash}`)) {
    return { kind: 'Deployment', name: owner.name.slice(0, -hash.length - 1) };
  }
  return owner;
}

/** A reference that stays the same when a pod is replaced. */
export function subjectOf(object: KubeObject): string {
  const { kind, name } = workloadNameOf(object);
  return refOf({ kind, metadata: { name, namespace: object.metadata.namespace } });
}

/** Which of these kinds an object's controller is of. */
export function controllerKindOf<K extends Kind>(
  object: KubeObject,
  kinds: readonly K[],
): K | undefined {
  const owner = controllerOf(object);
  return kinds.find(
    ({ group, kind }) => kind === owner?.kind && group === groupOf(owner.apiVersion),
  );
}

/** The built-in workload that directly controls an object. */
export function ownerOf(object: KubeObject, snapshot: Snapshot): Workload | undefined {
  const kind = controllerKindOf(object, workloadKinds);
  return kind && snapshot.get(kind, controllerOf(object)?.name, object.metadata.namespace);
}

/** The topmost built-in workload above an object: for most pods, their Deployment. */
export function workloadOf(object: KubeObject, snapshot: Snapshot): Workload | undefined {
  const owner = ownerOf(object, snapshot);
  return owner && (ownerOf(owner, snapshot) ?? owner);
}
