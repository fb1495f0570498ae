import { CLUSTER_API } from '../../cluster/objects/cluster-api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Symptom, symptom } from '../blocker.ts';
import { kindsToSearch, longestDeleting } from '../deletions/any-kind.ts';
import { groupBy } from '../indexes.ts';

/**
 * A part of a cluster that is stuck deleting with no Machine or Cluster to lead to it, such as a
 * MachinePool or a provider's object. Only a dump shows these without watching every kind.
 */
export function findLeftovers(snapshot: Snapshot): Symptom[] {
  const deleting = kindsToSearch([], snapshot)
    .filter(({ group }) => group.endsWith(CLUSTER_API))
    .flatMap((kind) => snapshot.list(kind))
    .filter(({ metadata }) => metadata.deletionTimestamp);
  return [...groupBy(deleting, ({ metadata }) => metadata.namespace ?? '').values()].flatMap(
    (parts) => {
      const part = longestDeleting(parts);
      if (!part || parts.some(({ kind }) => kind === 'Machine' || kind === 'Cluster')) return [];
      return symptom('cluster-part-deleting', part, part.metadata.deletionTimestamp);
    },
  );
}
