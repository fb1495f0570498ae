/** Which gaps in what was read could change a preflight's answer. */
import { Budgets } from '../cluster/objects/budget.ts';
import { Namespaces } from '../cluster/objects/namespace.ts';
import { Nodes } from '../cluster/objects/node.ts';
import { Pods } from '../cluster/objects/pod.ts';
import { workloadKinds } from '../cluster/objects/workloads.ts';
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
