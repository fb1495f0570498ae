import { inTurns } from '../cluster/turns.ts';
import type { Facets } from '../config/routes.ts';
import type { AskedAbout } from '../incidents/incident.ts';
import type { ClusterContext } from './context.ts';
import { causesIn } from './causes.ts';

/** How the incidents that a person's question would open are routed. Nothing is stored. */
export function askedFacets(about: AskedAbout, context: ClusterContext): Promise<Facets[]> {
  return inTurns(context.source, function* (snapshot) {
    const causes = yield* causesIn(snapshot, [about], context);
    return causes
      .filter(({ askedAbout, overdue }) => askedAbout && overdue)
      .map((cause) => cause.sight().facets);
  });
}
