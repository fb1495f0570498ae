import type { Route } from '../config/routes.ts';
import { messageOf, UserError } from '../errors.ts';
import type { SlackContext } from './context.ts';
import type { Sender } from './people.ts';

/** What someone is trying to do, for the refusal and the audit trail. */
export interface Attempt {
  sender: Sender;
  /** Completes "You may not …". */
  what: string;
  /** Without an id before it is opened, and without a cluster once its record has expired. */
  incident?: { id?: string; cluster?: string };
}

export class NotAllowed extends UserError {
  constructor(
    why: string,
    /** The users and groups who may. */
    readonly allowed: readonly string[],
  ) {
    super(why);
  }
}

/** Records a refusal, and throws it for the person to read. */
export async function refuse(
  { sender, what, incident }: Attempt,
  why: string,
  context: SlackContext,
  allowed: readonly string[] = [],
): Promise<never> {
  await context.database
    .record({
      action: 'request-refused',
      cluster: incident?.cluster,
      incident: incident?.id,
      by: [sender.id],
      text: `Refused to ${what}: ${why}`,
    })
    .catch((error: unknown) => context.log.warn({ error }, 'A refusal could not be recorded'));
  throw new NotAllowed(why, allowed);
}

function unknown(attempt: Attempt, error: unknown, context: SlackContext): Promise<never> {
  const why = `I could not look up who you are, so nothing was done. Try again. (${messageOf(error)})`;
  return refuse(attempt, why, context);
}

export async function requireListed(
  attempt: Attempt,
  listed: readonly string[],
  context: SlackContext,
): Promise<void> {
  const isListed = await context.people
    .isListed(attempt.sender, listed)
    .catch((error: unknown) => unknown(attempt, error, context));
  if (isListed) return;
  const who =
    listed.length === 0 ? 'no approvers are configured' : 'you are not an approver for it';
  await refuse(attempt, `You may not ${attempt.what}: ${who}.`, context, listed);
}

export async function requireMember(attempt: Attempt, context: SlackContext): Promise<void> {
  const isMember = await context.people
    .isFullMember(attempt.sender)
    .catch((error: unknown) => unknown(attempt, error, context));
  if (!isMember)
    await refuse(attempt, 'Unstick answers only full members of this workspace.', context);
}

/** The routes for which the sender is an approver. Refuses if there are none. */
export async function requireApprover(attempt: Attempt, context: SlackContext): Promise<Route[]> {
  const { all } = context.settings.routes;
  await requireListed(
    attempt,
    all.flatMap(({ approvers }) => approvers),
    context,
  );
  return routesOf(attempt.sender, context);
}

export async function routesOf(
  sender: Sender,
  { settings, people }: SlackContext,
): Promise<Route[]> {
  const { all } = settings.routes;
  const listed = await Promise.all(
    all.map(({ approvers }) => people.isListed(sender, approvers).catch(() => false)),
  );
  return all.filter((_, at) => listed[at]);
}
