import { workloadNamespaceIn } from '../cluster/snapshot.ts';
import type { Incident } from './incident.ts';

/**
 * What may hide an incident, and did not when it was last seen. A workload cluster is asked for
 * whenever one of its Machines comes or goes, and can hide only what is beside those Machines.
 */
export function newBlindSpotOf(
  { seenDespite, facets }: Incident,
  blindSpots: ReadonlyMap<string, string>,
): string | undefined {
  for (const [key, line] of blindSpots) {
    const namespace = workloadNamespaceIn(key);
    const isNear = namespace === undefined || facets.namespaces.includes(namespace);
    if (isNear && !seenDespite.includes(key)) return line;
  }
  return undefined;
}
