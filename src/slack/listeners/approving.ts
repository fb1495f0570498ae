/** From a click on Approve to a recorded approval, with or without a dialog between. */
import type { ViewOutput, ViewResponseAction } from '@slack/bolt';
import type { ModalView } from '@slack/types';
import { frozenBecause } from '../../incidents/brakes.ts';
import {
  approve,
  enterValue,
  NOT_ON_OFFER,
  openOffer,
  ownApproval,
} from '../../incidents/decisions.ts';
import type { Incident } from '../../incidents/incident.ts';
import { offerIn, standingOf, ticketFor } from '../../incidents/standing.ts';
import type { Write } from '../../remedies/writes/registry.ts';
import { unmangled } from '../commands/typed.ts';
import type { SlackContext } from '../context.ts';
import type { Sender } from '../people.ts';
import { type Attempt, refuse } from '../permission.ts';
import { approvalDialog, FIELDS, nameToType, noticeDialog, VALUE_DIALOG } from '../views/dialog.ts';
import { needsDialog } from '../views/fixes.ts';
import { attemptOn, decide, type IncidentAttempt, requireDecider } from './request.ts';

const APPROVING = 'approve this fix';

function writesOn(ticket: string, incident: Incident): Write[] {
  return offerIn(incident, ticket)?.plan?.writes ?? [];
}

/** Refuses anyone who is not an approver for the objects that the ticket's plan would change. */
export async function permitted(
  sender: Sender,
  ticket: string,
  what: string,
  context: SlackContext,
): Promise<IncidentAttempt> {
  const attempt = await attemptOn(ticket, { sender, what }, context);
  await requireDecider(attempt, writesOn(ticket, attempt.incident), context);
  return attempt;
}

export async function requireThawed(attempt: Attempt, context: SlackContext): Promise<void> {
  const freeze = await context.brakes.frozen();
  if (freeze) await refuse(attempt, frozenBecause(freeze), context);
}

/** Approves at once, or returns the dialog that the plan needs. */
export async function clickApprove(
  sender: Sender,
  ticket: string,
  context: SlackContext,
): Promise<ModalView | undefined> {
  const attempt = await permitted(sender, ticket, APPROVING, context);
  await requireThawed(attempt, context);
  const offer = openOffer(attempt.incident, ticket, Date.now());
  if (typeof offer === 'string') return refuse(attempt, offer, context);
  const own = ownApproval(attempt.incident, offer, sender.id, Date.now());
  if (own) return refuse(attempt, own, context);
  if (needsDialog(offer)) return approvalDialog(attempt.incident, offer);
  await decide(attempt, (incident, signature) => approve(incident, ticket, signature), context);
  return undefined;
}

/** The dialog for a remedy as it stands now. */
export function currentDialog(incident: Incident, ticket: string): ModalView {
  const offer = offerIn(incident, ticket);
  const standing = offer && standingOf(incident, offer, Date.now());
  if (offer && standing?.is === 'open') return approvalDialog(incident, offer);
  if (offer?.input && standing?.is === 'held-back')
    return approvalDialog(incident, offer, standing.reason);
  return noticeDialog(standing?.is === 'held-back' ? standing.reason : NOT_ON_OFFER);
}

export interface Submission {
  /** Slack's answer, which is due within three seconds. */
  response?: ViewResponseAction;
  /** What is left to do afterwards. It may return a view to show in the dialog. */
  finish?: () => Promise<ModalView | undefined>;
}

/** Judges a submitted dialog from Redis alone. Slower checks come after Slack has its answer. */
export async function submit(
  sender: Sender,
  view: ViewOutput,
  context: SlackContext,
): Promise<Submission> {
  const ticket = view.private_metadata;
  const typed = (id: string): string | undefined =>
    view.state.values[id]?.[id]?.value?.trim() ?? undefined;
  const attempt = await attemptOn(ticket, { sender, what: APPROVING }, context);
  const { incident } = attempt;
  const offer = offerIn(incident, ticket);

  const value = typed(FIELDS.value);
  const isEdited = value !== undefined && value !== offer?.input?.value.trim();
  if (view.callback_id === VALUE_DIALOG || (offer?.input && (isEdited || !offer.plan))) {
    const response = {
      response_action: 'update' as const,
      view: noticeDialog('Working out the plan for that value…'),
    };
    return { response, finish: () => planWith(value ?? '', sender, ticket, context) };
  }

  // The fields are checked against this plan, so no other may be approved, even if it comes back.
  const isAsShown = offer?.plan !== undefined && ticket === ticketFor(incident, offer);
  if (isAsShown && offer.plan && offer.risk === 'high') {
    const name = nameToType(offer.plan);
    const isConfirmed = view.state.values[FIELDS.attest]?.[FIELDS.attest]?.selected_options?.length;
    const errors = {
      ...(unmangled(typed(FIELDS.name) ?? '').toLowerCase() !== name.toLowerCase() && {
        [FIELDS.name]: `That is not ${name}.`,
      }),
      ...(!isConfirmed && { [FIELDS.attest]: 'Approve only once you can confirm this.' }),
    };
    if (Object.keys(errors).length > 0) return { response: { response_action: 'errors', errors } };
  }

  async function finish(): Promise<undefined> {
    await requireDecider(attempt, writesOn(ticket, incident), context);
    await requireThawed(attempt, context);
    if (!isAsShown) {
      const why = openOffer(incident, ticket, Date.now());
      await refuse(attempt, typeof why === 'string' ? why : NOT_ON_OFFER, context);
    }
    await decide(attempt, (current, signature) => approve(current, ticket, signature), context);
  }
  return { finish };
}

async function planWith(
  value: string,
  sender: Sender,
  ticket: string,
  context: SlackContext,
): Promise<ModalView> {
  const attempt = await permitted(sender, ticket, 'change this fix', context);
  await decide(
    attempt,
    (incident, signature) => enterValue(incident, ticket, value, signature),
    context,
  );
  await context.asker.ask(attempt.incident.cluster, 'check', {});
  return currentDialog((await attemptOn(ticket, attempt, context)).incident, ticket);
}
