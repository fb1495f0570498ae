import { namespaceIn } from '../cluster/blind-spots.ts';
import type { Incident } from './incident.ts';

/**
 * What may hide an incident, and did not when it was last seen. Namespaces and workload clusters are
 * asked for as pods and Machines come and go, and each can hide only what is in or beside it.
 */
export function newBlindSpotOf(
  { seenDespite, facets }: Incident,
  blindSpots: ReadonlyMap<string, string>,
): string | undefined {
  for (const [key, line] of blindSpots) {
    const namespace = namespaceIn(key);
    const isNear = namespace === undefined || facets.namespaces.includes(namespace);
    if (isNear && !seenDespite.includes(key)) return line;
  }
  return undefined;
}
