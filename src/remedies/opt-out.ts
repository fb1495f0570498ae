import { CLUSTER_API, Clusters } from '../cluster/objects/cluster-api.ts';
import { groupOf, type KubeObject, refOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { clusterOf } from '../diagnosis/machines/relations.ts';
import { isMarked, unseenHolderOf } from '../diagnosis/marks.ts';

const OPT_OUT_ANNOTATION = 'unstick.io/no-remedies';

/**
 * Why a remedy must leave one of these objects alone. Every write's target is asked about. A remedy
 * itself asks about what it harms without writing to it, such as the pods under a budget.
 */
export function optOutAmong(
  objects: readonly KubeObject[],
  snapshot: Snapshot,
): string | undefined {
  return objects.map((object) => optOutOf(object, snapshot)).find(Boolean);
}

function optOutOf(object: KubeObject, snapshot: Snapshot): string | undefined {
  const isOfCluster = groupOf(object.apiVersion).endsWith(CLUSTER_API);
  const cluster = isOfCluster ? clusterOf(object, snapshot) : undefined;
  const marked = [object, cluster].find(
    (one) => one && isMarked(one, OPT_OUT_ANNOTATION, snapshot),
  );
  if (marked)
    return `${refOf(marked)}, its owner or its namespace opts out with ${OPT_OUT_ANNOTATION}.`;

  // Nothing is written from a dump, so there the remedy is still worth showing.
  if (snapshot.origin !== 'live') return undefined;
  const hidesCluster = isOfCluster && !cluster && !snapshot.sees(Clusters);
  const unseen = hidesCluster ? Clusters : unseenHolderOf(object, snapshot);
  return (
    unseen && `${unseen.kind}s cannot be read, so whether ${refOf(object)} opts out is unknown.`
  );
}
