import { controllerOf, type KubeObject } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { optOutAmong } from './opt-out.ts';
import type { Plan } from './remedy.ts';
import { RESTORE_ANNOTATION } from './temporary.ts';
import { showsWhole, typeOf, type Write } from './writes/registry.ts';
import { objectAt, refOfTarget } from './writes/write.ts';

export interface Objection {
  refused: string;
  /** The change is right, but must be made where the object comes from. */
  atSource?: boolean;
}

/** The guards that hold for every plan. `clusters` are the snapshots that its chain passed through. */
export function objectionTo(plan: Plan, clusters: readonly Snapshot[]): Objection | undefined {
  for (const write of plan.writes) {
    const snapshot = clusters.find(({ cluster }) => cluster === write.target.cluster);
    const objection = objectionToWrite(write, plan, snapshot);
    if (objection) return objection;
  }
  if (showsWhole(plan.writes)) return undefined;
  return {
    refused: 'Part of the change is too long to show, or looks like a secret. Make it by hand.',
  };
}

function objectionToWrite(
  write: Write,
  plan: Plan,
  snapshot: Snapshot | undefined,
): Objection | undefined {
  const ref = refOfTarget(write.target);
  const object = snapshot && objectAt(write.target, snapshot);
  if (!snapshot || !object) return { refused: `${ref} cannot be read.` };

  const optOut = optOutAmong([object], snapshot);
  if (optOut) return { refused: optOut };
  if (plan.temporary) {
    const inForce = RESTORE_ANNOTATION in object.metadata.annotations;
    return inForce ? { refused: `A temporary change to ${ref} is already in force.` } : undefined;
  }
  const manager = typeOf(write).editsSpec?.(write) && managerOf(object);
  if (!manager) return undefined;
  return {
    refused: `${manager} manages ${ref} and would revert the edit. Make it at the source.`,
    atSource: true,
  };
}

/** Whoever would put an edited spec back. */
export function managerOf(object: KubeObject): string | undefined {
  const { labels, annotations } = object.metadata;
  const application =
    annotations['argocd.argoproj.io/tracking-id']?.split(':')[0] ??
    labels['argocd.argoproj.io/instance'];
  if (application) return `Argo CD application ${application}`;

  const kustomization = labels['kustomize.toolkit.fluxcd.io/name'];
  if (kustomization) return `Flux Kustomization ${kustomization}`;
  const release = labels['helm.toolkit.fluxcd.io/name'];
  if (release) return `Flux HelmRelease ${release}`;
  if (object.kind !== 'Cluster' && 'topology.cluster.x-k8s.io/owned' in labels)
    return 'A ClusterClass';

  // No owner sets a Node's taints or cordon back.
  const owner = object.kind === 'Node' ? undefined : controllerOf(object);
  return owner && `${owner.kind} ${owner.name}`;
}
