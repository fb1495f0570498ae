import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import type { Incident, Signature } from '../../incidents/incident.ts';
import { incidentIn, routeDeciding } from '../../incidents/standing.ts';
import type { Write } from '../../remedies/writes/registry.ts';
import { SECOND } from '../../text/duration.ts';
import type { SlackContext } from '../context.ts';
import { isWatched } from '../delivery/unwatched.ts';
import type { Sender } from '../people.ts';
import { type Attempt, refuse, requireListed } from '../permission.ts';

/** A click and a dialog's submission name their sender alike. */
export function senderOf(body: {
  user: { id: string; name?: string; username?: string; team_id?: string };
  team: { id: string } | null;
}): Sender {
  const { id, username, name, team_id } = body.user;
  return { id, name: username ?? name, teamId: team_id ?? body.team?.id };
}

function signatureOf({ id, name }: Sender): Signature {
  return { by: { id, name }, at: Date.now() };
}

export interface IncidentAttempt extends Attempt {
  incident: Incident;
}

const NO_RECORD = 'I no longer have a record of this incident. `/unstick` lists the current ones.';

/** `value` is a button's value, which starts with an incident's id. Refuses if nothing can be done about it. */
export async function attemptOn(
  value: string,
  asked: Attempt,
  context: SlackContext,
): Promise<IncidentAttempt> {
  const id = incidentIn(value);
  const incident = await context.incidents.get(id);
  if (!incident) return refuse({ ...asked, incident: { id } }, NO_RECORD, context);
  const attempt = { ...asked, incident };
  if (await isWatched(incident.cluster, context)) return attempt;
  return refuse(attempt, `Cluster ${incident.cluster} is no longer watched.`, context);
}

/** Refuses anyone who is not an approver for the objects that the writes change. */
export function requireDecider(
  attempt: IncidentAttempt,
  writes: readonly Write[],
  context: SlackContext,
): Promise<void> {
  const { approvers } = routeDeciding(attempt.incident.facets, writes, context.settings.routes);
  return requireListed(attempt, approvers, context);
}

/** Stores a decision, which returns why it cannot be taken if it cannot, and sets the workers going. */
export async function decide(
  attempt: IncidentAttempt,
  decision: (incident: Incident, signature: Signature) => string | undefined | void,
  context: SlackContext,
): Promise<void> {
  const { id, cluster } = attempt.incident;
  const updated = await context.incidents.update(id, (incident) =>
    decision(incident, signatureOf(attempt.sender)),
  );
  const refusal = updated ? updated.result : NO_RECORD;
  if (refusal) await refuse(attempt, refusal, context);
  context.queues.remediate(cluster);
  context.queues.notify();
}

/** What to tell a person whose request failed. */
export function apologyFor(error: unknown, { log }: SlackContext): string {
  if (error instanceof UserError) return error.message;
  log.error({ error }, 'A request from Slack failed');
  return "That failed, or could not be recorded. The bot's log says why: usually Redis or Slack did not answer. See whether it took effect before you try again.";
}

/** Well inside Slack's three seconds, of which a dialog's own checks have used some. */
const ACKNOWLEDGE_WITHIN_MS = SECOND;

/**
 * Slack shows a warning for a request that is not acknowledged. Waiting for the decision to be stored
 * means that a replica which dies before then does not leave the person thinking that it counted.
 */
export async function acknowledgeAfter(
  work: Promise<unknown>,
  ack: () => Promise<void>,
  withinMs = ACKNOWLEDGE_WITHIN_MS,
): Promise<void> {
  await Promise.race([work.catch(() => {}), sleep(withinMs)]);
  await ack();
}
