/** A small Bolt app that uses each surface of the local Slack. */
import { App, LogLevel } from '@slack/bolt';
import type { LocalSlack } from '../../sandbox/slack/index.ts';

export const plain = (text: string) => ({ type: 'plain_text', text });
export const mrkdwn = (text: string) => ({ type: 'mrkdwn', text });
export const section = (text: string) => ({ type: 'section', text: mrkdwn(text) });
export const option = (text: string) => ({ text: plain(text), value: text.toLowerCase() });
export const actions = (...elements) => ({ type: 'actions', elements });
export const button = (label: string, extra = {}) => ({
  type: 'button',
  text: plain(label),
  action_id: label.toLowerCase(),
  ...extra,
});
export const modal = (blocks, extra = {}) => ({
  type: 'modal',
  title: plain('Delete the pod?'),
  blocks,
  ...extra,
});

export const card = {
  text: 'Upgrade is stuck',
  blocks: [
    { type: 'header', text: plain(':red_circle: Upgrade is stuck') },
    {
      ...section('*Cause:* no node matches `node-role.kubernetes.io/control-plane`.'),
      fields: [mrkdwn('*Cluster*\nprod'), mrkdwn('*Since*\n<!date^1700000000^{date_num}|then>')],
      accessory: { type: 'overflow', action_id: 'more', options: [option('Mute')] },
    },
    section(
      '1. List the masters.\n```kubectl get nodes -l node-role.kubernetes.io/master -o wide```',
    ),
    { type: 'divider' },
    actions(
      button('Approve', { style: 'primary', value: 'plan-1' }),
      button('Delete', { style: 'danger' }),
      {
        type: 'static_select',
        action_id: 'snooze',
        placeholder: plain('Snooze'),
        options: [option('Hour'), option('Day')],
      },
    ),
    { type: 'context', elements: [mrkdwn('For <!subteam^S0ONCALL> in <#C0ALERTS>')] },
  ],
};

const input = (label: string, element, extra = {}) => ({
  type: 'input',
  block_id: label.toLowerCase(),
  label: plain(label),
  element: { action_id: 'value', ...element },
  ...extra,
});

const dialog = modal(
  [
    section('This deletes `web-0`.'),
    input('Name', { type: 'plain_text_input' }, { hint: plain('Type the name of the pod.') }),
    input('Reason', { type: 'plain_text_input', multiline: true, initial_value: 'It is stuck' }),
    input('Checks', { type: 'checkboxes', options: [option('Node is off')] }),
  ],
  { callback_id: 'delete', submit: plain('Delete pod') },
);

export async function startSampleApp(slack: LocalSlack, mode: 'socket' | 'http' = 'socket') {
  const slackApiUrl = slack.apiUrl;
  const app = new App({
    token: slack.botToken,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true },
    installerOptions: { clientOptions: { slackApiUrl } },
    ...(mode === 'socket'
      ? { socketMode: true, appToken: slack.appToken }
      : { signingSecret: slack.signingSecret }),
  });
  const seen = [];
  app.use(async ({ body, next }) => {
    seen.push(body);
    await next();
  });
  listen(app, slack);

  const server = await app.start({ port: 0, host: '127.0.0.1' });
  const requestUrl = mode === 'http' && `http://127.0.0.1:${server.address().port}/slack/events`;
  if (requestUrl) slack.deliverTo(requestUrl);
  return { client: app.client, seen, requestUrl, stop: () => app.stop() };
}

function listen(app: App, slack: LocalSlack) {
  app.action('approve', async ({ ack, body, client, respond }) => {
    await ack();
    const { users } = await client.usergroups.users.list({ usergroup: slack.groups.onCall });
    if (!users.includes(body.user.id)) {
      await respond({ text: 'You are not on call.', replace_original: false });
      return;
    }
    const channel = body.channel.id;
    const { ts } = body.message;
    await client.chat.postMessage({ channel, thread_ts: ts, text: `By <@${body.user.id}>` });
    await client.chat.update({ channel, ts, text: 'Resolved' });
  });
  app.action(/snooze|more/, async ({ ack, action, respond }) => {
    await ack();
    await respond(`Chose ${action.selected_option.value}`);
  });
  app.action('delete', async ({ ack, body, client }) => {
    await ack();
    await client.views.open({ trigger_id: body.trigger_id, view: dialog });
  });
  app.view('delete', ({ ack, view }) =>
    view.state.values.name.value.value === 'web-0'
      ? ack({ response_action: 'update', view: modal([section('Deleted.')]) })
      : ack({ response_action: 'errors', errors: { name: 'That is not its name.' } }),
  );
  app.command('/unstick', async ({ ack, command, respond }) => {
    await ack(command.text === 'quiet' ? undefined : 'Looking…');
    await respond(`You asked: ${command.text}`);
  });
  app.event('app_home_opened', async ({ event, client }) => {
    const blocks = [section(`Welcome, <@${event.user}>`), actions(button('Delete'))];
    await client.views.publish({ user_id: event.user, view: { type: 'home', blocks } });
  });
}
