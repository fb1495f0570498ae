import { refOf } from '../../cluster/objects/object.ts';
import { kindOf } from '../../cluster/snapshot.ts';
import { follow } from '../../diagnosis/chain.ts';
import type { Remedy, Situation } from '../../remedies/remedy.ts';
import { refOfTarget } from '../../remedies/writes/write.ts';
import type { Library } from '../library.ts';

/**
 * The situation in which to plan a remedy that a link's playbook names, if any. A built-in remedy
 * is written for the facts and chain of a built-in diagnosis, so a playbook in YAML alone borrows
 * those of its object. Failing that, the remedy must have a change to make to that very object.
 */
export function situationFor(
  remedy: Remedy,
  situation: Situation,
  library: Library,
): Situation | undefined {
  const { link, snapshot } = situation;
  const { detect, declaredRemedies } = library.cause(link.cause ?? '').playbook;
  if (!detect || declaredRemedies.some(({ id }) => id === remedy.id)) return situation;

  const kind = kindOf(link.object);
  const object = snapshot.get(kind, link.object.metadata.name, link.object.metadata.namespace);
  if (!object) return undefined;
  const chain = follow({ object }, snapshot);
  const offering = chain?.links.findLast(
    ({ cause }) => cause && library.cause(cause).remedies.includes(remedy.id),
  );
  if (chain && offering) {
    return { ...situation, chain, link: offering, snapshot: offering.snapshot, stuck: [object] };
  }
  const fits = remedy.needs.some((need) => need.kind.id === kind.id);
  return fits && concernsItsObject(remedy, situation) ? situation : undefined;
}

function concernsItsObject(remedy: Remedy, situation: Situation): boolean {
  const proposal = remedy.plan(situation);
  if (!proposal || 'refused' in proposal) return proposal !== undefined;
  return proposal.writes.some(
    (write) =>
      refOfTarget(write.target) === refOf(situation.link.object) &&
      (write.type !== 'patch' || write.changes.length > 0),
  );
}
