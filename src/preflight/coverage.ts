/** Which gaps in what was read could change a preflight's answer. */
import { Budgets } from '../cluster/objects/budget.ts';
import {
  AddressClaims,
  addressPoolKinds,
  BootstrapTemplates,
  Clusters,
  ControlPlanes,
  MachineDeployments,
  Machines,
} from '../cluster/objects/cluster-api.ts';
import type { Kind } from '../cluster/objects/kind.ts';
import { Namespaces } from '../cluster/objects/namespace.ts';
import { Nodes } from '../cluster/objects/node.ts';
import { ConfigPools } from '../cluster/objects/openshift.ts';
import { Pods } from '../cluster/objects/pod.ts';
import { workloadKinds } from '../cluster/objects/workloads.ts';
import { isOpenShift } from '../cluster/platform.ts';
import type { Snapshot } from '../cluster/snapshot.ts';

/** No answer can be clear without these. Asking for them together also fetches them together. */
export function askForEssentials(snapshot: Snapshot): void {
  for (const kind of [Nodes, Pods, Budgets]) snapshot.sees(kind);
  if (snapshot.origin !== 'dump') return;

  const pods = snapshot.list(Pods);
  const only = pods[0]?.metadata.namespace;
  const isOneNamespace =
    only !== undefined &&
    only !== 'kube-system' &&
    pods.every(({ metadata }) => metadata.namespace === only);
  const hasNamespaces = snapshot.resources().some(({ kind }) => kind === Namespaces.kind);
  if (isOneNamespace && !(hasNamespaces && snapshot.get(Namespaces, 'kube-system'))) {
    snapshot.noteBlindSpot(
      'one namespace',
      `The dump has only the pods of namespace ${only}, which hides the rest of each node.`,
    );
  }
}

/** Whether a kind can be seen. Without it the answer is not clear, even if it is an add-on's. */
export function requireKind(kind: Kind, snapshot: Snapshot): boolean {
  if (snapshot.sees(kind)) return true;
  if (snapshot.origin === 'dump')
    snapshot.noteBlindSpot(
      kind.id,
      `The dump has no ${kind.kind} objects, which hides ${kind.hides}.`,
    );
  return false;
}

/** A dump need not hold an add-on's kinds, unless its other objects show that the cluster has them. */
export function askForAddOns(snapshot: Snapshot): void {
  if (snapshot.origin !== 'dump') return;
  const groups = snapshot.list(MachineDeployments);
  const referred = new Set([
    ...snapshot.list(AddressClaims).map(({ spec }) => spec.poolRef?.kind),
    ...snapshot.list(Clusters).map(({ spec }) => spec.controlPlaneRef?.kind),
    ...groups.map(({ spec }) => spec.template.spec.bootstrap.configRef?.kind),
  ]);
  const needed = [
    ...(isOpenShift(snapshot) ? [ConfigPools] : []),
    ...(groups.length + snapshot.list(Machines).length > 0 ? [Clusters] : []),
    ...(groups.some(({ status }) => status.replicas) ? [Machines] : []),
    ...[...addressPoolKinds, ControlPlanes, BootstrapTemplates].filter(({ kind }) =>
      referred.has(kind),
    ),
  ];
  for (const kind of needed) requireKind(kind, snapshot);
}

/** A budget's status has its workloads' numbers. Without a status, it is counted from the pods. */
const DISPENSABLE = new Set(workloadKinds.flatMap(({ id }) => [id, `${id} malformed`]));

/** Call this before anything is explained, since explainers read far more than the verdict needs. */
export function decisiveBlindSpots(snapshot: Snapshot): string[] {
  const uncounted = snapshot
    .list(Budgets)
    .some(({ status }) => status.disruptionsAllowed === undefined);
  return [...snapshot.blindSpots]
    .filter(([key]) => uncounted || !DISPENSABLE.has(key))
    .map(([, line]) => line);
}
