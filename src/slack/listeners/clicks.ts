import type { App, BlockAction } from '@slack/bolt';
import type { ModalView } from '@slack/types';
import { acknowledge, snooze } from '../../incidents/attention.ts';
import { deny, offerAgain, undo } from '../../incidents/decisions.ts';
import { runCommand } from '../commands/run.ts';
import type { SlackContext } from '../context.ts';
import type { Sender } from '../people.ts';
import { NotAllowed, requireListed, requireMember } from '../permission.ts';
import type { ActionId, Block } from '../views/blocks.ts';
import { SNOOZES } from '../views/card.ts';
import { detailsDialog } from '../views/dialog.ts';
import { plain, whomToAsk } from '../views/text.ts';
import { adopt } from './adopt.ts';
import { clickApprove, currentDialog, permitted, requireThawed } from './approving.ts';
import {
  acknowledgeAfter,
  apologyFor,
  attemptOn,
  decide,
  type IncidentAttempt,
  requireDecider,
  senderOf,
} from './request.ts';

/** A dialog to open, words for the sender alone, or a new page for the private message clicked in. */
type Outcome = { dialog?: ModalView; say?: string; replace?: Block[] } | void;

type Handler = (sender: Sender, value: string, context: SlackContext) => Promise<Outcome>;

/** Those who were called about an incident may take it, even if they may not approve. */
async function attending(
  sender: Sender,
  value: string,
  what: string,
  context: SlackContext,
): Promise<IncidentAttempt> {
  const attempt = await attemptOn(value, { sender, what }, context);
  const { approvers, mention, escalateTo } = context.settings.routes.for(attempt.incident.facets);
  await requireListed(attempt, [...approvers, ...mention, ...escalateTo], context);
  return attempt;
}

const turnPage: Handler = async (sender, text, context) => ({
  replace: await runCommand(sender, text, context),
});

const handlers: Record<ActionId, Handler> = {
  approve: async (sender, ticket, context) => ({
    dialog: await clickApprove(sender, ticket, context),
  }),

  async deny(sender, ticket, context) {
    const attempt = await permitted(sender, ticket, 'deny this fix', context);
    await decide(attempt, (incident, signature) => deny(incident, ticket, signature), context);
  },

  async 'offer-again'(sender, ticket, context) {
    const attempt = await permitted(sender, ticket, 'offer this fix again', context);
    await decide(
      attempt,
      (incident, signature) => offerAgain(incident, ticket, signature),
      context,
    );
  },

  async 'enter-value'(sender, ticket, context) {
    const { incident } = await permitted(sender, ticket, 'change this fix', context);
    return { dialog: currentDialog(incident, ticket) };
  },

  async undo(sender, value, context) {
    const [, runId = ''] = value.split(':');
    const attempt = await attemptOn(value, { sender, what: 'undo this change' }, context);
    const run = attempt.incident.runs.find(({ id }) => id === runId);
    await requireDecider(attempt, run?.writes.map(({ write }) => write) ?? [], context);
    await requireThawed(attempt, context);
    await decide(attempt, (incident, signature) => undo(incident, runId, signature), context);
  },

  async acknowledge(sender, id, context) {
    await decide(
      await attending(sender, id, 'acknowledge this incident', context),
      acknowledge,
      context,
    );
  },

  async snooze(sender, value, context) {
    const forMs = SNOOZES.get(value.split(':')[1] ?? '');
    const attempt = await attending(sender, value, 'snooze this incident', context);
    if (forMs)
      await decide(attempt, (incident, signature) => snooze(incident, forMs, signature), context);
  },

  async check(sender, id, context) {
    const attempt = await attemptOn(id, { sender, what: 'check again' }, context);
    await requireMember(attempt, context);
    await context.asker.ask(attempt.incident.cluster, 'check', {});
    const { state, clearing, hidden, mergedInto } = (await attemptOn(id, attempt, context))
      .incident;
    if (mergedInto) return { say: `This is now part of incident ${mergedInto}. Follow that card.` };
    if (state === 'ignored')
      return { say: 'It is annotated to be ignored, or its playbook is off.' };
    if (hidden) return { say: `Checked just now, and I cannot see it. ${hidden.reason}` };
    return {
      say: `Checked just now: ${state === 'open' && !clearing ? 'still stuck' : 'this cause has gone'}.`,
    };
  },

  async details(sender, id, context) {
    const attempt = await attemptOn(id, { sender, what: 'show details' }, context);
    await requireMember(attempt, context);
    return { dialog: detailsDialog(attempt.incident) };
  },

  adopt: async (sender, value, context) => ({ say: await adopt(sender, value, context) }),
  'previous-page': turnPage,
  'next-page': turnPage,
};

/** These decide nothing, and wait on a cluster's checker. */
const SLOW = new Set<ActionId>(['check', 'adopt', 'previous-page', 'next-page']);

export function listenToClicks(app: App, context: SlackContext): void {
  app.action<BlockAction>(/./, async ({ ack, body, action, respond }) => {
    const id = action.action_id as ActionId;
    if (!Object.hasOwn(handlers, id)) return ack();
    const value =
      ('selected_option' in action
        ? action.selected_option?.value
        : 'value' in action && action.value) || '';

    let say: string | undefined;
    try {
      const handled = handlers[id](senderOf(body), value, context);
      await acknowledgeAfter(handled, ack, SLOW.has(id) ? 0 : undefined);
      const outcome = (await handled) ?? {};
      if (outcome.dialog)
        await context.workspace.web.views.open({
          trigger_id: body.trigger_id,
          view: outcome.dialog,
        });
      if (outcome.replace)
        await respond({ replace_original: true, text: 'Unstick', blocks: outcome.replace });
      say = outcome.say && plain(outcome.say);
    } catch (error) {
      say = plain(apologyFor(error, context));
      if (error instanceof NotAllowed) say += whomToAsk(error.allowed);
    }
    // Without `replace_original: false`, Slack puts the answer in place of the card.
    const thread_ts = (body.message as { thread_ts?: string } | undefined)?.thread_ts;
    const inThread = thread_ts !== body.message?.ts && { thread_ts };
    if (say)
      await respond({
        response_type: 'ephemeral',
        replace_original: false,
        text: say,
        ...inThread,
      });
  });
}
