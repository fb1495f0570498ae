import { freshSource } from '../../cluster/live/fresh-source.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { inTurns, type Steps } from '../../cluster/turns.ts';
import { newBlindSpotOf } from '../../incidents/blind-spots.ts';
import type { Incident, Run } from '../../incidents/incident.ts';
import { match } from '../../incidents/matching.ts';
import type { Plan } from '../../remedies/remedy.ts';
import { refOfTarget } from '../../remedies/writes/write.ts';
import type { ClusterContext } from '../context.ts';
import { askedIn, causesIn } from '../causes.ts';
import { Refused, refusing } from './refusal.ts';

/** Diagnoses and plans again on fresh reads. Only the very plan that was approved comes back. */
export async function replan(incident: Incident, run: Run, context: ClusterContext): Promise<Plan> {
  const { chain, remedies } = incident.finding;
  const targets = remedies
    .find(({ id }) => id === run.remedy)
    ?.plan?.writes.map(({ target }) => refOfTarget(target));
  const tracked = await context.incidents.tracked(context.cluster);

  function* planOn(snapshot: Snapshot): Steps<Plan | Refused> {
    const causes = yield* causesIn(snapshot, askedIn(tracked), context);
    const cause = match(causes, tracked).matched.get(incident.id);
    const offer = cause?.sight(incident).finding.remedies.find(({ id }) => id === run.remedy);
    const unseen = newBlindSpotOf(incident, snapshot.blindSpots.inDetail());

    if (unseen) return new Refused(unseen, true);
    if (!cause) return new Refused('It is no longer stuck.');
    if (!offer) return new Refused('The cause has changed, and this fix no longer applies.');
    if (offer.refused) return new Refused(offer.refused);
    if (!offer.plan || offer.hash !== run.hash)
      return new Refused('The plan has changed since it was approved.');
    return offer.plan;
  }

  const source = await freshSource(context.source, [...chain, ...(targets ?? [])]);
  const plan = await inTurns(source, planOn)
    .catch(refusing)
    .finally(() => source.stop());
  if (plan instanceof Refused) throw plan;
  return plan;
}
