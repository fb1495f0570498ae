import { once } from 'node:events';
import { get } from 'node:http';
import { LogLevel, WebClient } from '@slack/web-api';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { CHANNELS, GROUPS, startLocalSlack, USERS } from '../../sandbox/slack/index.ts';
import { card, section } from '../support/sample-slack-app.ts';

const channel = CHANNELS.alerts;
let slack, client;

const clientWith = (token) =>
  new WebClient(token, {
    slackApiUrl: slack.apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logLevel: LogLevel.ERROR,
  });
const post = (text, extra = {}) => client.chat.postMessage({ channel, text, ...extra });
const texts = (messages) => messages.map(({ text }) => text);

async function start(options) {
  await slack?.stop();
  slack = await startLocalSlack(options);
  client = clientWith(slack.botToken);
}

beforeEach(() => start());
afterEach(() => slack.stop());

it('identifies the bot, with the scopes of the manifest', async () => {
  const auth = await client.auth.test();
  expect(auth).toMatchObject({ bot_id: 'B0UNSTICK', team_id: 'T0LOCAL', url: slack.pageUrl });
  expect(auth.response_metadata.scopes).toContain('usergroups:read');
});

it('describes people, groups and channels', async () => {
  const info = async (user) => (await client.users.info({ user })).user;
  expect(await info(USERS.guest)).toMatchObject({ is_restricted: true, team_id: 'T0LOCAL' });
  expect(await info(USERS.outsider)).toMatchObject({ is_restricted: false, team_id: 'T0OTHER' });
  const { users } = await client.usergroups.users.list({ usergroup: GROUPS.onCall });
  expect(users).toEqual([USERS.onCall, USERS.secondOnCall]);
  const general = await client.conversations.info({ channel: CHANNELS.uninvited });
  expect(general.channel.is_member).toBe(false);
});

it.each([
  ['not_in_channel', 'chat.postMessage', { channel: '#general', text: 'x' }],
  ['not_in_channel', 'conversations.history', { channel: CHANNELS.uninvited }],
  ['channel_not_found', 'chat.postMessage', { channel: '#nowhere', text: 'x' }],
  ['channel_not_found', 'conversations.info', { channel: '#alerts' }],
  ['message_not_found', 'chat.update', { channel, ts: '1.000001', text: 'x' }],
  ['thread_not_found', 'conversations.replies', { channel, ts: '1.000001' }],
  ['no_text', 'chat.postMessage', { channel, text: '' }],
  ['invalid_blocks', 'chat.postMessage', { channel, blocks: [section('')] }],
  [
    'msg_blocks_too_long',
    'chat.postMessage',
    { channel, blocks: Array(5).fill(section('x'.repeat(3000))) },
  ],
  ['user_not_found', 'users.info', { user: 'U0NOBODY' }],
  ['no_such_subteam', 'usergroups.users.list', { usergroup: 'S0NONE' }],
  ['not_allowed_token_type', 'apps.connections.open', {}],
  ['unknown_method', 'chat.shout', {}],
])('answers and records %s from %s', async (error, method, args) => {
  await expect(client.apiCall(method, args)).rejects.toMatchObject({ data: { error } });
  expect(slack.rejections).toMatchObject([{ method, error }]);
  expect(slack.messages()).toEqual([]);
});

it('refuses a wrong token and a missing scope', async () => {
  await start({ scopes: ['channels:read'] });
  await expect(clientWith('xoxb-wrong').auth.test()).rejects.toThrow('invalid_auth');
  await expect(post('x')).rejects.toMatchObject({ data: { needed: 'chat:write' } });
  const info = client.conversations.info({ channel: CHANNELS.private });
  await expect(info).rejects.toMatchObject({
    data: { error: 'missing_scope', needed: 'groups:read' },
  });
});

it('keeps metadata through an update, and gives its payload only when asked', async () => {
  const metadata = { event_type: 'incident', event_payload: { id: 'a' } };
  const { ts } = await post('x', { ...card, metadata });
  await client.chat.update({ channel, ts, text: 'y' });
  const first = async (args) =>
    (await client.conversations.history({ channel, ...args })).messages[0];
  expect((await first({ include_all_metadata: true })).metadata).toEqual(metadata);
  expect((await first()).metadata).toEqual({ event_type: 'incident' });
  const long = client.chat.update({ channel, ts, text: 'x'.repeat(4001) });
  await expect(long).rejects.toThrow('msg_too_long');
});

it('pages history newest first, with broadcasts but no other replies or ephemerals', async () => {
  const { ts } = await post('parent');
  await post('reply', { thread_ts: ts });
  await post('broadcast', { thread_ts: ts, reply_broadcast: true });
  await client.chat.postEphemeral({ channel, user: USERS.guest, text: 'private' });
  for (const text of ['a', 'b']) await post(text);

  const pages = [];
  for await (const page of client.paginate('conversations.history', {
    channel,
    oldest: ts,
    limit: 2,
  })) {
    pages.push(texts(page.messages));
  }
  expect(pages).toEqual([['b', 'a'], ['broadcast']]);
  const { messages } = await client.conversations.replies({ channel, ts });
  expect(texts(messages)).toEqual(['parent', 'reply', 'broadcast']);
  expect(texts(slack.ephemerals(USERS.guest))).toEqual(['private']);
});

it('limits posts for each channel, until time has passed or limits are off', async () => {
  const storm = () => Promise.allSettled(Array.from({ length: 80 }, () => post('x')));
  const refused = (await storm()).filter(({ status }) => status === 'rejected');
  expect(refused[0].reason.retryAfter).toBe(1);
  expect(slack.rejections).toHaveLength(refused.length);
  await post('x', { channel: '#platform' });
  slack.faults.advanceClock(1000);
  await post('x');

  await start({ rateLimits: false });
  await storm();
  expect(slack.messages()).toHaveLength(80);
});

it('injects faults in order, and stores the post whose reply is lost', async () => {
  slack.faults.rateLimit('chat.postMessage', 1, 7);
  slack.faults.serverError('chat.postMessage');
  slack.faults.loseReply();
  await expect(post('a')).rejects.toMatchObject({ retryAfter: 7 });
  await expect(post('b')).rejects.toMatchObject({ statusCode: 500 });
  await expect(post('c')).rejects.toMatchObject({ code: 'slack_webapi_request_error' });
  const { ts } = await post('d');
  expect(texts(slack.messages())).toEqual(['c', 'd']);
  expect(slack.calls.map(({ outcome }) => outcome)).toEqual([
    'fault:429',
    'fault:500',
    'fault:lost-reply',
    'ok',
  ]);
  expect(slack.rejections).toEqual([]);

  slack.faults.deleteMessage({ ts });
  await expect(client.chat.update({ channel, ts, text: 'e' })).rejects.toThrow('message_not_found');
});

it.each([
  ['page/events?user=U0GUEST', { 'sec-fetch-site': 'cross-site' }, 403],
  ['', { host: 'elsewhere.invalid' }, 403],
  ['..%2Findex.ts', {}, 404],
  ['', {}, 200],
])('answers /%s with headers %j by %i', async (path, headers, status) => {
  const [response] = await once(get(`${slack.pageUrl}${path}`, { headers }), 'response');
  expect(response.resume().statusCode).toBe(status);
});
