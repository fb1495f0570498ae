import type { App } from '@slack/bolt';
import { incidentIn } from '../../incidents/standing.ts';
import type { SlackContext } from '../context.ts';
import { APPROVAL_DIALOG, noticeDialog } from '../views/dialog.ts';
import { plain } from '../views/text.ts';
import { type Submission, submit } from './approving.ts';
import { apologyFor, senderOf } from './request.ts';

export function listenToDialogs(app: App, context: SlackContext): void {
  const { web } = context.workspace;

  app.view(APPROVAL_DIALOG, async ({ ack, body, view }) => {
    const sender = senderOf(body);
    const { response, finish } = await submit(sender, view, context).catch(
      (error: unknown): Submission => {
        return {
          response: { response_action: 'update', view: noticeDialog(apologyFor(error, context)) },
        };
      },
    );
    await ack(response);
    if (!finish) return;

    // An acknowledgement without a response closes the dialog, so a refusal then goes to the channel.
    const [placement] = response
      ? []
      : await context.placements.of([incidentIn(view.private_metadata)]).catch(() => []);
    try {
      const next = await finish();
      if (next) await web.views.update({ view_id: view.id, view: next });
    } catch (error) {
      const text = apologyFor(error, context);
      const channel = placement?.channel ?? context.settings.routes.fallback.channel;
      if (response) await web.views.update({ view_id: view.id, view: noticeDialog(text) });
      else
        await web.chat.postEphemeral({
          channel,
          thread_ts: placement?.thread,
          user: sender.id,
          text: plain(text),
        });
    }
  });
}
