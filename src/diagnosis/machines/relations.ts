/** How Cluster API's objects find each other. */
import {
  CLUSTER_API,
  type Cluster,
  Clusters,
  type ControlPlane,
  ControlPlanes,
  type Machine,
  Machines,
  type Reference,
  type VSphereVM,
  VSphereVMs,
} from '../../cluster/objects/cluster-api.ts';
import type { Kind } from '../../cluster/objects/kind.ts';
import { groupOf, type KubeObject } from '../../cluster/objects/object.ts';
import { kindFor } from '../../cluster/objects/registry.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { groupBy } from '../indexes.ts';
import { conditionWith, type Reporting } from './conditions.ts';

export const CLUSTER_NAME_LABEL = `${CLUSTER_API}/cluster-name`;
export const MACHINE_FINALIZER = `machine.${CLUSTER_API}`;

type Member = KubeObject & { spec?: object };

export function clusterNameOf({ kind, metadata, spec }: Member): string {
  if (kind === 'Cluster') return metadata.name;
  const named = spec && 'clusterName' in spec ? (spec.clusterName as string) : undefined;
  const owner = metadata.ownerReferences.find((reference) => reference.kind === 'Cluster');
  return named ?? metadata.labels[CLUSTER_NAME_LABEL] ?? owner?.name ?? '';
}

/** `namespace/name` of the Cluster that an object belongs to. */
export function clusterKeyOf(object: Member): string {
  return `${object.metadata.namespace}/${clusterNameOf(object)}`;
}

export function clusterOf(object: Member, snapshot: Snapshot): Cluster | undefined {
  return snapshot.get(Clusters, clusterNameOf(object), object.metadata.namespace);
}

function machinesByCluster(snapshot: Snapshot): Map<string, Machine[]> {
  return groupBy(snapshot.list(Machines), clusterKeyOf);
}

/** Every Machine of the Cluster that an object belongs to. */
export function machinesAround(object: Member, snapshot: Snapshot): readonly Machine[] {
  return snapshot.memo(machinesByCluster).get(clusterKeyOf(object)) ?? [];
}

export function isControlPlane({ metadata }: Machine): boolean {
  return (
    `${CLUSTER_API}/control-plane` in metadata.labels ||
    metadata.ownerReferences.some(({ kind }) => kind.endsWith('ControlPlane'))
  );
}

export function controlPlaneMachines(object: Member, snapshot: Snapshot): Machine[] {
  return machinesAround(object, snapshot).filter(isControlPlane);
}

export function controlPlaneOf(object: Member, snapshot: Snapshot): ControlPlane | undefined {
  const { namespace } = object.metadata;
  const reference =
    clusterOf(object, snapshot)?.spec.controlPlaneRef ??
    object.metadata.ownerReferences.find(({ kind }) => kind === ControlPlanes.kind);
  return reference?.kind === ControlPlanes.kind
    ? snapshot.get(ControlPlanes, reference.name, namespace)
    : undefined;
}

export function isJoining({ metadata, status }: Machine): boolean {
  return !status.nodeRef && !metadata.deletionTimestamp;
}

/** It has a Node, which was healthy when Cluster API last looked. */
export function isUp(machine: Machine): boolean {
  return (
    Boolean(machine.status.nodeRef) &&
    !machine.metadata.deletionTimestamp &&
    !conditionWith(machine, 'NodeHealthy', 'False') &&
    !conditionWith(machine, 'NodeHealthy', 'Unknown')
  );
}

export function hasInfrastructure({ status }: Machine | Cluster): boolean {
  return Boolean(status.infrastructureReady ?? status.initialization.infrastructureProvisioned);
}

export type Provided = KubeObject & Reporting;

function kindAt({ apiGroup, apiVersion = '', kind }: Reference): Kind<Provided> {
  return kindFor(apiGroup ?? groupOf(apiVersion), kind);
}

/** Follows a reference into any provider. */
export function referred(
  reference: Reference | undefined,
  from: KubeObject,
  snapshot: Snapshot,
): Provided | undefined {
  return reference && snapshot.get(kindAt(reference), reference.name, from.metadata.namespace);
}

/** Whether what a reference names is known not to exist. */
export function isMissing(
  reference: Reference | undefined,
  from: KubeObject,
  snapshot: Snapshot,
): boolean {
  if (!reference || referred(reference, from, snapshot)) return false;
  return snapshot.sees(kindAt(reference), from.metadata.namespace);
}

function vmsByOwner(snapshot: Snapshot): Map<string, VSphereVM[]> {
  return groupBy(snapshot.list(VSphereVMs), ({ metadata }) => {
    const owner = metadata.ownerReferences.find(({ kind }) => kind === 'VSphereMachine');
    return `${metadata.namespace}/${owner?.name ?? metadata.name}`;
  });
}

/** The VSphereVM under a VSphereMachine. It is named after the Machine, not after its owner. */
export function vmOf(
  owner: { kind: string; name: string } | undefined,
  namespace: string | undefined,
  snapshot: Snapshot,
): VSphereVM | undefined {
  if (owner?.kind !== 'VSphereMachine') return undefined;
  return snapshot.memo(vmsByOwner).get(`${namespace}/${owner.name}`)?.[0];
}

/** What a reference names. Where that kind cannot be seen, the VM under it stands in. */
export function providedAt(
  reference: Reference | undefined,
  from: KubeObject,
  snapshot: Snapshot,
): Provided | undefined {
  if (isMissing(reference, from, snapshot)) return undefined;
  return referred(reference, from, snapshot) ?? vmOf(reference, from.metadata.namespace, snapshot);
}
