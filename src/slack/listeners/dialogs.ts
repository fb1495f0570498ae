import type { App } from '@slack/bolt';
import { incidentIn } from '../../incidents/standing.ts';
import type { SlackContext } from '../context.ts';
import { APPROVAL_DIALOG, noticeDialog, VALUE_DIALOG } from '../views/dialog.ts';
import { plain } from '../views/text.ts';
import { type Submission, submit } from './approving.ts';
import { acknowledgeAfter, apologyFor, senderOf } from './request.ts';

export function listenToDialogs(app: App, context: SlackContext): void {
  const { web } = context.workspace;

  app.view(new RegExp(`^(${APPROVAL_DIALOG}|${VALUE_DIALOG})$`), async ({ ack, body, view }) => {
    const sender = senderOf(body);
    const { response, finish } = await submit(sender, view, context).catch(
      (error: unknown): Submission => {
        return {
          response: { response_action: 'update', view: noticeDialog(apologyFor(error, context)) },
        };
      },
    );
    if (!finish) return ack(response);

    try {
      // A dialog must show its response before it can be updated.
      if (response) await ack(response);
      const finished = finish();
      if (!response) await acknowledgeAfter(finished, ack);
      const next = await finished;
      if (next) await web.views.update({ view_id: view.id, view: next });
    } catch (error) {
      const text = apologyFor(error, context);
      if (response) {
        await web.views.update({ view_id: view.id, view: noticeDialog(text) });
        return;
      }
      // An acknowledgement without a response has closed the dialog, so this goes to the channel.
      const [placement] = await context.placements
        .of([incidentIn(view.private_metadata)])
        .catch(() => []);
      const channel = placement?.channel ?? context.settings.routes.fallback.channel;
      await web.chat.postEphemeral({
        channel,
        thread_ts: placement?.thread,
        user: sender.id,
        text: plain(text),
      });
    }
  });
}
