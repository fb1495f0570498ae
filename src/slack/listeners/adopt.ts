import { UserError } from '../../errors.ts';
import type { AskedAbout } from '../../incidents/incident.ts';
import type { SlackContext } from '../context.ts';
import type { Sender } from '../people.ts';
import { requireApprover, requireListed } from '../permission.ts';

/** Opens an incident for what `why` found, so that its fixes take the same road as any other. */
export async function adopt(sender: Sender, value: string, context: SlackContext): Promise<string> {
  const { fleet, asker, settings, database, incidents } = context;
  const { cluster, ...about } = JSON.parse(value) as AskedAbout & { cluster: string };
  const attempt = { sender, what: `post a card about ${about.subject}`, incident: { cluster } };
  await requireApprover(attempt, context);
  if (!fleet.includes(cluster)) throw new UserError(`There is no cluster "${cluster}".`);

  // A card calls the people of its route, so only that route's approvers may ask for one.
  const routed = await asker.ask(cluster, 'facets', about);
  if (routed.length === 0) return whyNoCard(cluster, context);
  for (const facets of routed)
    await requireListed(attempt, settings.routes.for(facets).approvers, context);

  const text = `Asked for a card about ${about.subject}.`;
  await database.record({ action: 'card-asked', cluster, by: [sender.id], text });
  await asker.ask(cluster, 'check', { adopt: about });

  const open = await incidents.open([cluster]);
  const incident = open.find(({ subjects }) => subjects.includes(about.subject));
  if (!incident) return whyNoCard(cluster, context);
  return incident.silence
    ? `It is incident ${incident.id}, but silence ${incident.silence.id} holds its card back.`
    : `It is incident ${incident.id}. Its card has the fixes.`;
}

async function whyNoCard(cluster: string, { statuses }: SlackContext): Promise<string> {
  const [status] = await statuses.of([cluster]);
  return status?.unreachableSince
    ? 'The cluster cannot be read just now, so there is no card. Try again.'
    : 'It is no longer waiting, so there is no card.';
}
