import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { CHANNELS, startLocalSlack, TEAM_ID, USERS } from '../../sandbox/slack/index.ts';
import { actions, button, card, startSampleApp } from '../support/sample-slack-app.ts';

const { onCall, stranger, outsider } = USERS;
let slack, app, posted;

function useApp(mode, options = { ackTimeoutMs: 20_000, triggerLifetimeMs: 20_000 }) {
  beforeEach(async () => {
    slack = await startLocalSlack(options);
    app = await startSampleApp(slack, mode);
    await app.client.chat.postMessage({ channel: '#alerts', ...card });
    posted = await slack.waitForMessage('Upgrade is stuck');
  });
  afterEach(async () => {
    await app.stop();
    await slack.stop();
  });
}

describe.each(['socket', 'http'])('Bolt in %s mode', (mode) => {
  useApp(mode);
  afterEach(() => expect(slack.rejections).toEqual([]));

  it('refuses a stranger privately and resolves the card for on-call', async () => {
    expect(posted.buttons).toEqual(['Approve', 'Delete']);
    await slack.click(stranger, posted, 'Approve');
    const refusal = await slack.waitFor(() => slack.ephemerals(stranger)[0]);
    expect(refusal.plainText).toBe('You are not on call.');
    expect(slack.ephemerals(onCall)).toEqual([]);

    const delivery = await slack.click(onCall, posted, 'Approve');
    const resolved = await slack.waitForMessage('Resolved');
    expect(delivery.ackMs).toBeTypeOf('number');
    expect(resolved).toMatchObject({ ts: posted.ts, buttons: [], edits: 1 });
    expect(slack.messages()).toHaveLength(1);
    expect(slack.thread(posted).map((reply) => reply.text)).toEqual([`By <@${onCall}>`]);
    expect(app.seen.at(-1).actions[0]).toMatchObject({ action_id: 'approve', value: 'plan-1' });
  });

  it.each(['Day', 'Mute'])('replaces the card with the answer to choosing %s', async (label) => {
    await slack.choose(outsider, posted, label);
    expect((await slack.waitForMessage(`Chose ${label.toLowerCase()}`)).ts).toBe(posted.ts);
    expect(app.seen[0]).toMatchObject({ team: { id: TEAM_ID }, user: { team_id: 'T0OTHER' } });
  });

  it('takes a modal through required fields, errors and an update', async () => {
    await slack.click(onCall, posted, 'Delete');
    expect(Object.keys((await slack.submit(onCall)).errors)).toEqual(['name', 'checks']);
    expect(app.seen).toHaveLength(1);

    expect(await slack.submit(onCall, { Name: 'web-1', Checks: true })).toEqual({
      response_action: 'errors',
      errors: { name: 'That is not its name.' },
    });
    await slack.submit(onCall, { name: 'web-0', Checks: ['Node is off'] });
    expect(app.seen.at(-1).view.state.values).toMatchObject({
      reason: { value: { value: 'It is stuck' } },
      checks: { value: { selected_options: [{ value: 'node is off' }] } },
    });
    expect(slack.modal(onCall).plainText).toContain('Deleted.');
    await slack.closeModal(onCall);
    expect(slack.modal(onCall)).toBeUndefined();
  });

  it('answers a command in the ack and through its response URL', async () => {
    const command = await slack.slash(onCall, '/unstick why po/a&b', '#platform');
    expect(command.ack.plainText).toBe('Looking…');
    expect(await command.reply(/asked/)).toMatchObject({
      text: 'You asked: why po/a&b',
      channel: CHANNELS.platform,
      visibleTo: onCall,
    });
    const quiet = await slack.slash(onCall, 'quiet');
    expect(quiet.ack).toBeUndefined();
    expect((await quiet.reply()).text).toBe('You asked: quiet');
  });

  it('publishes App Home, whose buttons work', async () => {
    const home = await slack.openHome(onCall);
    expect(home.plainText).toContain(`Welcome, <@${onCall}>`);
    await slack.click(onCall, home, 'Delete');
    expect((await slack.waitFor(() => slack.modal(onCall))).callback_id).toBe('delete');
  });

  it('repeats an envelope', async () => {
    await slack.click(stranger, posted, 'Approve');
    await slack.faults.repeat();
    await slack.waitFor(() => slack.ephemerals(stranger).length === 2);
    expect(app.seen[1]).toEqual(app.seen[0]);
  });
});

describe('Socket Mode', () => {
  useApp('socket');

  it('gives each payload to one of several connections', async () => {
    const second = await startSampleApp(slack);
    for (let i = 0; i < 4; i++) await (await slack.slash(onCall, 'quiet')).reply();
    await second.stop();
    expect([app.seen.length, second.seen.length]).toEqual([2, 2]);
  });

  it.each(['dropSockets', 'requestRefresh'])('is reconnected after %s', async (fault) => {
    slack.faults[fault]();
    expect(slack.connections()).toBe(0);
    await slack.waitFor(() => slack.connections() === 1);
    expect((await (await slack.slash(onCall, 'quiet')).reply()).text).toContain('quiet');
  });

  it('lets a lagging client click a button that has gone', async () => {
    await app.client.chat.update({ channel: posted.channel, ts: posted.ts, text: 'Gone' });
    await expect(slack.click(stranger, slack.message(posted), 'Approve')).rejects.toThrow(
      'On offer: nothing',
    );
    await slack.click(stranger, posted, 'Approve');
    await slack.waitFor(() => slack.ephemerals(stranger)[0]);
  });

  it('spends a trigger once, and expires it', async () => {
    await slack.click(onCall, posted, 'Delete');
    await slack.waitFor(() => slack.modal(onCall));
    const view = { type: 'modal', title: { type: 'plain_text', text: 'Again' }, blocks: [] };
    const reopen = () => app.client.views.open({ trigger_id: app.seen.at(-1).trigger_id, view });
    await expect(reopen()).rejects.toThrow('exchanged_trigger_id');

    await (await slack.slash(onCall, 'quiet')).reply();
    slack.faults.advanceClock(20_001);
    await expect(reopen()).rejects.toThrow('expired_trigger_id');
  });

  it('stacks three modals, and updates one only from its current hash', async () => {
    const view = { type: 'modal', title: { type: 'plain_text', text: 'Step' }, blocks: [] };
    const show = async (method) => {
      await (await slack.slash(onCall, 'quiet')).reply();
      return app.client.views[method]({ trigger_id: app.seen.at(-1).trigger_id, view });
    };
    const { id, hash } = (await show('open')).view;
    await show('push');
    await show('push');
    await expect(show('push')).rejects.toThrow('push_limit_reached');
    await app.client.views.update({ view_id: id, hash, view });
    await expect(app.client.views.update({ view_id: id, hash, view })).rejects.toThrow(
      'hash_conflict',
    );
  });

  it('allows a response URL five uses in thirty minutes', async () => {
    const use = async () => {
      const headers = { 'content-type': 'application/json' };
      const init = { method: 'POST', headers, body: '{"text":"more"}' };
      return (await fetch(app.seen[0].response_url, init)).status;
    };
    await (await slack.slash(onCall, 'quiet')).reply();
    for (const status of [200, 200, 200, 200, 404]) expect(await use()).toBe(status);
    slack.faults.advanceClock(30 * 60_000 + 1);
    await use();
    expect(slack.rejections.map(({ error }) => error)).toEqual(['used_url', 'expired_url']);
  });
});

describe('a delivery that fails', () => {
  useApp('socket', { ackTimeoutMs: 50 });

  it('is recorded when the app never acknowledges', async () => {
    const blocks = [actions(button('Unheard'))];
    await app.client.chat.postMessage({ channel: '#platform', text: 'x', blocks });
    const click = slack.click(onCall, slack.messages('#platform')[0], 'Unheard');
    await expect(click).rejects.toThrow('operation_timeout');
    expect(slack.rejections).toMatchObject([{ error: 'operation_timeout' }]);
  });

  it('says so when nothing is connected, or the app has another signing secret', async () => {
    const other = await startLocalSlack({ ackTimeoutMs: 20_000 });
    const httpApp = await startSampleApp({ ...other, signingSecret: 'another' }, 'http');
    onTestFinished(() => httpApp.stop().then(() => other.stop()));
    await expect(other.slash(onCall)).rejects.toThrow('HTTP 401');
    other.deliverTo(undefined);
    await expect(other.slash(onCall)).rejects.toThrow('no app is connected');
  });
});
