import { Redis } from 'ioredis';
import { expect, it } from 'vitest';
import { GROUPS, USERS } from '../../sandbox/slack/index.ts';
import { useLocks } from '../support/locks.ts';

const { onCall, lead, stranger } = USERS;
const locks = useLocks();

it('reminds of an unacknowledged critical incident, then escalates, and leaves taken ones alone', async () => {
  await Promise.all(['taken', 'snoozed'].map((name) => locks.hold(`shop/${name}`, 'high')));
  await locks.hold('shop/minor', 'medium');
  const config = {
    mention: GROUPS.onCall,
    remindAfter: '5s',
    escalateAfter: '6s',
    escalateTo: GROUPS.leads,
  };
  const { slack, card, says, told, inThread } = await locks.run({ config });
  const [taken, snoozed, minor] = await Promise.all(
    [/taken/, /snoozed/, /minor/].map((name) => card(name)),
  );
  await slack.click(onCall, taken, 'Acknowledge');
  await slack.choose(onCall, snoozed, '2 hours');
  await locks.hold('shop/ignored', 'high');
  await says(taken, /Acknowledged by/);
  await says(snoozed, /Snoozed by/);
  const before = [taken, snoozed, minor].map(
    (one) => slack.thread(one).filter(({ text }) => text.includes('⏰')).length,
  );

  const ignored = await card(/Lock ignored/);
  expect((await inThread(ignored, /Nobody has acknowledged/)).text).toContain(GROUPS.onCall);
  await inThread(ignored, new RegExp(GROUPS.leads));
  expect(
    [taken, snoozed, minor].map(
      (one) => slack.thread(one).filter(({ text }) => text.includes('⏰')).length,
    ),
  ).toEqual(before);
  expect(before[2]).toBe(0);

  await slack.click(stranger, ignored, 'Acknowledge');
  await told(stranger, /may not acknowledge/);
  await slack.click(lead, ignored, 'Acknowledge');
  await says(ignored, new RegExp(`Acknowledged by <@${lead}>`));
  await slack.click(stranger, ignored, 'Check again');
  await told(stranger, /still stuck/);
});

it('does not call Resolved what a playbook that is now switched off had found', async () => {
  await locks.hold('shop/cart', 'low');
  const { card, says, bot, start, options } = await locks.run();
  const posted = await card(/Lock cart/);
  await bot.stop('SIGTERM');
  await start({ config: { ...options.config, playbooks: { 'low-lock': { enabled: false } } } });
  expect((await says(posted, /Ignored|Resolved/)).plainText).not.toMatch(/Resolved|Cleared/);
});

it('does not call Resolved what has only been annotated to be ignored', async () => {
  await locks.hold('shop/cart', 'low');
  const { card, says } = await locks.run();
  const posted = await card(/Lock cart/);
  await locks.annotate('shop/cart', { 'unstick.io/ignore': 'true' });
  expect((await says(posted, /Ignored|Resolved/)).plainText).not.toMatch(/Resolved|Cleared/);
});

it('says that a removed cluster is no longer watched, and leaves the rest of a sharded fleet', async () => {
  await locks.hold('shop/cart', 'low');
  const named = (...names) => names.map((name) => ({ name, context: 'sandbox' }));
  const { slack, card, says, told, bot, start, options } = await locks.run({
    config: { clusters: named('main', 'idle', 'elsewhere', 'removed') },
  });
  const [idle, elsewhere, removed] = await Promise.all(
    ['idle', 'elsewhere', 'removed'].map((name) =>
      card(new RegExp(`${name} · [^]*Dry run passed`)),
    ),
  );
  const worker = (clusters, ...args) =>
    start({ config: { ...options.config, clusters }, args: [...options.args, ...args] });
  await worker(named('elsewhere'), '--roles', 'checks');
  await bot.stop('SIGTERM');
  await worker(named('main', 'idle'), '--clusters', 'main');

  const marked = await says(removed, /No longer watched · removed/);
  expect(marked.plainText).not.toMatch(/Resolved|Cleared/);
  expect([...marked.buttons, ...marked.options]).toEqual([]);
  await slack.click(onCall, removed, 'Approve');
  await told(onCall, /removed is no longer watched/);

  await worker(named('removed'), '--roles', 'checks');
  expect((await says(removed, /^\*🔵/)).buttons).toContain('Approve');
  for (const other of [idle, elsewhere])
    expect(JSON.stringify([slack.message(other), slack.thread(other)])).not.toMatch(/watched/);
  expect(slack.messages()).toHaveLength(4);
});

it('marks the card of a removed cluster even if its record is lost too', async () => {
  await locks.hold('shop/cart', 'low');
  const { card, says, bot, start, options } = await locks.run();
  const posted = await card(/Lock cart/);
  await bot.stop('SIGTERM');
  await locks.forget(options, '*');
  await start({ env: { UNSTICK_CLUSTER: 'renamed' } });
  expect((await says(posted, /its cluster is no longer watched/)).buttons).toEqual([]);
});

it('posts nothing under a silence or an ignore annotation, and posts when the silence ends', async () => {
  const { slack, card, ask } = await locks.run();
  const added = await ask('SILENCE `ns=shop` for 2 hours “load test”');
  expect(added.plainText).toMatch(/ns=shop.*load test/);
  await locks.hold('shop/cart', 'low');
  await locks.hold('billing/own', 'low', { 'unstick.io/ignore': 'true' });
  await locks.hold('billing/tax', 'low');

  await card(/Lock tax/);
  expect((await ask('check')).plainText).toMatch(/2 open incidents[^]*Lock cart.*silenced/);
  expect(slack.messages()).toHaveLength(1);
  expect((await slack.openHome(onCall)).plainText).toMatch(
    /Silences\n.*load test[^]*Clusters\n.*test · last seen/,
  );

  await ask(`unsilence ${added.plainText.match(/`(\w{6})`/)[1]}`);
  await card(/Lock cart/);
  expect(slack.messages()).toHaveLength(2);
});

it('makes one digest of a storm, most severe first, with every card in its thread', async () => {
  const names = Array.from({ length: 17 }, (_, at) => `shop/lock-${at}`);
  await Promise.all(names.map((name, at) => locks.hold(name, at === 11 ? 'high' : 'low')));
  const { slack, card, says, ask } = await locks.run({
    config: { storm: 5, mention: GROUPS.onCall },
  });

  const digest = await card(/17 incidents at once: 1 critical, 16 info/);
  await slack.waitFor(() => slack.thread(digest).length === 17);
  const cards = slack.thread(digest);
  expect(slack.messages()).toHaveLength(1);
  expect(cards[0].plainText).toMatch(/Lock lock-11 /);
  expect(cards.filter(({ text }) => text.includes(GROUPS.onCall))).toEqual([]);

  await slack.click(onCall, cards[1], 'Details');
  expect((await slack.waitFor(() => slack.modal(onCall))).plainText).toMatch(/kubectl annotate/);
  await slack.click(onCall, cards[1], 'Approve');
  await says(digest, /1 resolved/);

  const list = await ask('');
  expect(list.plainText).toMatch(/16 open incidents[^]*Page 1 of 2/);
  await slack.click(onCall, list, 'Next');
  await says(list, /Page 2 of 2/);
});

it('reopens the same card when a cause comes back, and then holds it open', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, says, ask } = await locks.run();
  const posted = await card(/Lock cart/);
  for (let flaps = 0; flaps < 2; flaps++) {
    await locks.set('shop/cart', 'free');
    await says(posted, /Resolved/);
    await locks.set('shop/cart', 'low');
    await says(posted, /^\*🔵/);
  }
  await locks.set('shop/cart', 'free');
  await says(posted, /This cause has gone[^]*Flapping/);
  expect(slack.messages()).toHaveLength(1);

  const [, id] = posted.plainText.match(/`(\w{10})`/);
  expect((await ask(`report ${id}`)).plainText).toMatch(
    /Root cause[^]*It began[^]*Resolved after[^]*Stuck again/,
  );
  expect((await ask(`audit ${id}`)).plainText).toMatch(/flapping[^]*Lock cart is held/);
});

it('tells that the cause has moved on before it gives the new steps', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, inThread } = await locks.run();
  const posted = await card(/Lock cart/);
  await inThread(posted, /kubectl annotate/);
  await locks.set('shop/cart', 'medium');
  await slack.waitFor(() => slack.thread(posted).length === 3);
  expect(slack.thread(posted).map(({ text }) => text.split('.')[0])).toEqual([
    'Steps and evidence',
    'The cause has moved on',
    'Steps and evidence',
  ]);
});

it('explains what is not overdue, and runs its fix from there', async () => {
  await locks.hold('shop/app.settings', 'low');
  const links = [
    { title: 'Logs', url: 'https://logs.example.com/?q={{ ns + "/" + name }}&from={{ sinceMs }}' },
  ];
  const { slack, card, says, ask, told } = await locks.run({ config: { stuckAfter: '1h', links } });
  expect((await ask('check')).plainText).toMatch(/Nothing is stuck[^]*1 object is waiting/);

  const answer = await ask('Why CM/<http://app.settings|app.settings> —namespace shop');
  expect(answer.plainText).toMatch(/Held for no reason[^]*Fix \(low risk\)/);
  await slack.click(stranger, answer, 'Post a card to fix it');
  await told(stranger, /may not post a card/);
  await slack.click(onCall, answer, 'Post a card to fix it');

  const posted = await card(/Lock app.settings/);
  expect(posted.plainText).toMatch(
    /<https:\/\/logs.example.com\/\?q=shop%2Fapp.settings&from=\d{13}\|Logs>/,
  );
  await slack.click(onCall, posted, 'Approve');
  await says(posted, /Resolved/);
});

it('suggests what a typo meant', async () => {
  await locks.hold('shop/cart', 'free');
  await locks.hold('billing/cart', 'free');
  const { ask } = await locks.run();
  const answers = {
    wyh: /no command "wyh"/,
    silense: /Did you mean silence\?/,
    'why confgmap cart': /Did you mean configmap\?/,
    'why cm carts -n shop': /Did you mean cart\?/,
    'why cm cart': /Which one\?.*ConfigMap\/(shop|billing)\/cart/,
    'why ConfigMap/shop/cart': /is not waiting for anything\.$/,
    'why shop': /Namespace\/shop` is not waiting/,
    why: /Name one object/,
    'check tset': /Did you mean test\?/,
    'playbooks low-lok': /Did you mean low-lock\?/,
    'playbooks High-Lock': /critical after 10 min[^]*Fix \(high risk\)/,
    playbooks: /Page 1 of/,
    'report 0000': /no incident "0000"/,
    '--help': /unstick silence <matchers>/,
  };
  for (const [typed, answer] of Object.entries(answers))
    expect((await ask(typed)).plainText).toMatch(answer);
});

it("keeps a cluster's text as text, and its secrets out of Slack, Redis and the log", async () => {
  const secret = 'hunter2hunter2';
  const reason = `<!channel> <https://evil.example|click> \`\`\` $(reboot) \u001B[2J password=${secret}`;
  await locks.hold('shop/cart', 'low', { reason });
  await locks.hold('shop/huge', 'low', { reason: `${reason} ${'&'.repeat(100_000)}` });
  const { slack, card, inThread, ask, bot, options } = await locks.run();
  await inThread(await card(/Lock huge/), /too long for Slack/);
  const posted = await card(/Lock cart[^]*Held for <!channel>/);
  expect((await inThread(posted, /kubectl annotate/)).plainText).toMatch(
    /asked='<!channel>.*\$\(reboot\)/,
  );
  await ask('why cm/cart');
  await ask('audit');
  await ask('<!channel>');

  const sent = JSON.stringify(
    [slack.messages(), slack.thread(posted), slack.ephemerals(onCall)]
      .flat()
      .map(({ text, blocks }) => [text, blocks]),
  );
  for (const markup of ['<!channel', '<https://evil', '\\u001b', secret])
    expect(sent).not.toContain(markup);

  const redis = new Redis(locks.redis.url);
  const stored = await redis.mget(await redis.keys(`{${options.config.redis.prefix}}:incident:*`));
  redis.disconnect();
  expect(stored.join()).toContain('[redacted]');
  expect(stored.join() + bot.log()).not.toContain(secret);
});
