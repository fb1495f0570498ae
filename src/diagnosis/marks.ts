/** Annotations that count on an object, on the workloads above it and on its namespace. */
import type { Kind } from '../cluster/objects/kind.ts';
import { Namespaces } from '../cluster/objects/namespace.ts';
import { controllerOf, type KubeObject } from '../cluster/objects/object.ts';
import { CronJobs, Deployments, workloadKinds } from '../cluster/objects/workloads.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { controllerKindOf, workloadNameOf } from './owners.ts';

interface Holder {
  kind: Kind;
  namespace?: string;
  object: KubeObject | undefined;
}

/** A pod's chain of built-in controllers is no longer than this, unless it runs in a circle. */
const MOST_OWNERS = 2;

export function isMarked(object: KubeObject, annotation: string, snapshot: Snapshot): boolean {
  const above = holdersAbove(object, snapshot).map((holder) => holder.object);
  return [object, ...above].some((one) => {
    const value = one?.metadata.annotations[annotation];
    return value !== undefined && value.toLowerCase() !== 'false';
  });
}

/** A kind that cannot be read, and could hold a mark for this object. */
export function unseenHolderOf(object: KubeObject, snapshot: Snapshot): Kind | undefined {
  return holdersAbove(object, snapshot).find(
    (holder) => !holder.object && !snapshot.sees(holder.kind, holder.namespace),
  )?.kind;
}

function holdersAbove(object: KubeObject, snapshot: Snapshot): Holder[] {
  const { namespace } = object.metadata;
  if (!namespace) return [];
  const own = { kind: Namespaces, object: snapshot.get(Namespaces, namespace) };

  // A ReplicaSet keeps its Deployment's annotations even after that drops them. Passing it by also
  // saves reading a namespace's ReplicaSets for each pod that is Pending for a moment.
  const { kind, name } = workloadNameOf(object);
  const deployment = kind === Deployments.kind && snapshot.get(Deployments, name, namespace);
  if (deployment) return [own, { kind: Deployments, namespace, object: deployment }];
  return [own, ...controllersOf(object, snapshot, MOST_OWNERS)];
}

function controllersOf(object: KubeObject, snapshot: Snapshot, most: number): Holder[] {
  const { namespace } = object.metadata;
  const kind = controllerKindOf<Kind>(object, [...workloadKinds, CronJobs]);
  if (!kind || most === 0) return [];
  const owner = snapshot.get(kind, controllerOf(object)?.name, namespace);
  const further = owner ? controllersOf(owner, snapshot, most - 1) : [];
  return [{ kind, namespace, object: owner }, ...further];
}
