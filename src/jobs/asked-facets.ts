import { settle } from '../cluster/snapshot.ts';
import type { Facets } from '../config/routes.ts';
import type { AskedAbout } from '../incidents/incident.ts';
import type { ClusterContext } from './context.ts';
import { causesIn } from './survey.ts';

/** How the incidents that a person's question would open are routed. Nothing is stored. */
export function askedFacets(about: AskedAbout, context: ClusterContext): Promise<Facets[]> {
  return settle(context.source, (snapshot) =>
    causesIn(snapshot, [about], context)
      .filter(({ askedAbout, overdue }) => askedAbout && overdue)
      .map((cause) => cause.sight().facets),
  );
}
