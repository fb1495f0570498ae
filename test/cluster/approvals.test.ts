import { expect, it } from 'vitest';
import { CHANNELS, GROUPS, SIBLING_TEAM_ID, USERS } from '../../sandbox/slack/index.ts';
import { useLocks } from '../support/locks.ts';

const { onCall, secondOnCall, lead, stranger, guest, outsider } = USERS;
const locks = useLocks();
const attested = (name) => ({ [`Type the name ${name}`]: name, 'No migration is running.': true });

it('shows a medium-risk fix in a dialog, and writes only once it is submitted', async () => {
  await locks.hold('shop/schema', 'medium');
  const { slack, card, says } = await locks.run();
  const posted = await card(/Lock schema is held/);

  await slack.click(onCall, posted, 'Approve…');
  const dialog = await slack.waitFor(() => slack.modal(onCall));
  expect(dialog.plainText).toMatch(
    /The next migration can start[^]*- metadata.labels.lock: "medium"\n\+ .*"released"/,
  );
  expect(await locks.stateOf('shop/schema')).toBe('medium');

  await slack.submit(onCall);
  await says(posted, /Resolved/);
  expect(await locks.stateOf('shop/schema')).toBe('released');
});

it('needs two different people for high risk, each typing the name and confirming', async () => {
  await locks.hold('shop/ledger', 'high');
  const { slack, card, says, told } = await locks.run();
  const posted = await card(/Lock ledger is held/);

  await slack.click(onCall, posted, 'Approve…');
  const mistyped = await slack.submit(onCall, {
    ...attested('ledger'),
    'Type the name ledger': 'leger',
  });
  expect(mistyped.errors).toEqual({ name: 'That is not ledger.' });
  await slack.submit(onCall, attested('ledger'));
  await says(posted, /A second person must approve by .*Ask <!subteam\^S0ONCALL>/);

  await slack.click(onCall, posted, 'Approve…');
  await told(onCall, /already approved/);
  expect(await locks.stateOf('shop/ledger')).toBe('high');
  expect((await slack.openHome(onCall)).plainText).toMatch(/Waiting for your approval\nNothing/);
  expect((await slack.openHome(secondOnCall)).plainText).toMatch(
    /Waiting for your approval\n.*Lock ledger/,
  );

  await slack.click(secondOnCall, posted, 'Approve…');
  await slack.submit(secondOnCall, attested('ledger'));
  const resolved = await says(posted, /Resolved/);
  expect(resolved.plainText).toContain(`<@${onCall}> and <@${secondOnCall}>`);
  expect(resolved.buttons).toEqual([]);
});

it("lets a route's approvers decide there, and nowhere else", async () => {
  await Promise.all([locks.hold('shop/cart', 'low'), locks.hold('billing/tax', 'low')]);
  const route = {
    name: 'billing',
    match: { namespace: 'bill*' },
    channel: '#platform',
    approvers: GROUPS.leads,
    mention: GROUPS.leads,
  };
  const { slack, card, says, told, ask } = await locks.run({ config: { routes: [route] } });
  const cart = await card(/Lock cart/);
  const tax = await card(/Lock tax/, CHANNELS.platform);
  expect(tax.text).toContain(`<!subteam^${GROUPS.leads}>`);

  await slack.click(lead, cart, 'Approve');
  await told(lead, /not an approver/);
  await slack.click(onCall, tax, 'Approve');
  await told(onCall, /not an approver for it. Ask <!subteam\^S0LEADS>/);

  expect((await ask('silence cluster=test 1h', lead)).plainText).toMatch(
    /covers 1 open incident.*only on your routes: billing/,
  );
  await says(tax, /Silenced by/);
  expect(slack.message(cart).plainText).not.toMatch(/Silenced/);
  const [, id] = (await ask('silences')).plainText.match(/`(\w{6})`/);
  expect((await ask(`unsilence ${id}`)).plainText).toMatch(
    /routes for which you are not an approver/,
  );

  await slack.click(lead, tax, 'Approve');
  await says(tax, /Resolved/);
  expect(await locks.stateOf('shop/cart')).toBe('low');
});

it("lets only a route's approvers post a card there", async () => {
  await locks.hold('shop/cart', 'low');
  await locks.hold('shop/tax', 'low', {}, { team: 'billing' });
  const routes = [{ name: 'billing', match: { labels: { team: 'billing' } }, approvers: lead }];
  const { slack, card, told, ask } = await locks.run({ config: { stuckAfter: '1h', routes } });
  const post = async (user, name) =>
    slack.click(user, await ask(`why cm/${name}`, user), 'Post a card to fix it');

  await post(lead, 'cart');
  await told(lead, /may not post a card about ConfigMap\/shop\/cart/);
  await post(onCall, 'tax');
  await told(onCall, /may not post a card/);
  expect((await ask('check')).plainText).toMatch(/Nothing is stuck/);

  await post(lead, 'tax');
  await card(/Lock tax/);
});

it('audits a click and a submitted dialog on an incident that has expired', async () => {
  await locks.hold('shop/schema', 'medium');
  const { slack, card, told, ask, options } = await locks.run();
  const posted = await card(/Lock schema[^]*Dry run passed/);
  const [, id] = posted.plainText.match(/`(\w{10})`/);
  await slack.click(onCall, posted, 'Approve…');
  await slack.waitFor(() => slack.modal(onCall));

  await locks.forget(options, `incident:${id}`, `version:${id}`);
  await slack.submit(onCall);
  expect(slack.modal(onCall).plainText).toMatch(/no longer have a record/);
  await slack.click(stranger, posted, 'Deny');
  await told(stranger, /no longer have a record/);

  const trail = (await ask('audit')).plainText;
  expect(trail).toMatch(new RegExp(`${id}. · Refused to approve this fix: I no longer.*${onCall}`));
  expect(trail).toMatch(new RegExp(`${id}. · Refused to deny this fix: I no longer.*${stranger}`));
  expect(await locks.stateOf('shop/schema')).toBe('medium');
});

it('works when installed across an Enterprise Grid, for the workspaces that have the app', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, says, told, ask, bot, start, options } = await locks.run({
    slackOptions: { orgWide: true },
  });
  await bot.stop('SIGTERM');
  const { users, channels } = slack.directory;
  users.find(({ id }) => id === stranger).team_id = SIBLING_TEAM_ID;
  const namesake = { id: 'C0NAMESAKE', name: 'alerts', is_private: false, is_member: false };
  channels.push({ ...namesake, context_team_id: SIBLING_TEAM_ID });
  const approvers = `${GROUPS.onCall},${outsider}`;
  const env = { ...options.env, UNSTICK_CHANNEL: '#alerts', UNSTICK_APPROVERS: approvers };
  await start({ env });
  const posted = await card(/Lock cart/);

  expect((await ask('', stranger)).plainText).toMatch(/Lock cart/);
  for (const user of [guest, outsider])
    expect((await ask('', user)).plainText).toMatch(/only full members/);
  for (const user of [stranger, outsider]) {
    await slack.click(user, posted, 'Approve');
    await told(user, /not an approver/);
  }
  expect((await slack.openHome(onCall)).plainText).toMatch(/your approval\n.*Lock cart/);
  await slack.click(onCall, posted, 'Approve');
  await says(posted, /Resolved/);
  // The group is looked for in the wrong workspace only once.
  expect(slack.rejections.splice(0)).toMatchObject([{ error: 'no_such_subteam' }]);

  channels.at(-1).is_member = true;
  await expect(start({ env })).rejects.toThrow(/#alerts in several workspaces/);
});

it('refuses when membership cannot be looked up, and works again when it can', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, says, told } = await locks.run();
  const posted = await card(/Lock cart/);

  slack.faults.serverError('usergroups.users.list');
  await slack.click(onCall, posted, 'Approve');
  await told(onCall, /could not look up/);
  expect(await locks.stateOf('shop/cart')).toBe('low');

  await slack.click(onCall, posted, 'Approve');
  await says(posted, /Resolved/);
});

it('refuses someone from another workspace even if their ID is listed, and everyone if nobody is', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, told, bot, start } = await locks.run({
    env: { UNSTICK_APPROVERS: outsider },
  });
  const posted = await card(/Lock cart/);
  await slack.click(outsider, posted, 'Approve');
  await told(outsider, /not an approver/);

  await bot.stop('SIGTERM');
  await start({ env: { UNSTICK_CLUSTER: 'test', UNSTICK_APPROVERS: undefined } });
  await slack.click(onCall, posted, 'Approve');
  await told(onCall, /no approvers are configured/);
  expect(await locks.stateOf('shop/cart')).toBe('low');
});

it('freezes and unfreezes for approvers only, and audits both', async () => {
  await locks.hold('shop/cart', 'low');
  const routes = [{ name: 'billing', match: { namespace: 'billing' }, approvers: lead }];
  const { slack, card, says, told, ask } = await locks.run({ config: { routes } });
  const posted = await card(/Lock cart/);

  expect((await ask('freeze', stranger)).plainText).toMatch(/may not freeze/);
  await ask('Freeze “year-end close” runbook page 2');
  await slack.click(onCall, posted, 'Approve');
  await told(onCall, /frozen: year-end close runbook page 2/);
  expect((await ask('')).plainText).toMatch(/Remedies are frozen/);
  expect((await ask('unfreeze', lead)).plainText).toMatch(/may not end this freeze/);

  await ask('unfreeze', secondOnCall);
  await slack.click(onCall, posted, 'Approve');
  await says(posted, /Resolved/);
  expect((await ask('audit')).plainText).toMatch(
    /Resolved[^]*may run again[^]*Refused to end[^]*frozen: year-end[^]*Refused to freeze/,
  );
});

it('holds back a remedy that the configuration switches off', async () => {
  await locks.hold('shop/cart', 'low');
  const { card } = await locks.run({ config: { remedies: { enabled: false } } });
  const posted = await card(/Held back: Release the lock. Switched off/);
  expect(posted.buttons).not.toContain('Approve');
});

it('shows nothing to guests or to another workspace', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, ask } = await locks.run();
  await card(/Lock cart/);
  for (const user of [guest, outsider]) {
    for (const command of ['', 'why cm/cart', 'audit', 'playbooks']) {
      expect((await ask(command, user)).plainText).toBe(
        'Unstick answers only full members of this workspace.',
      );
    }
    expect((await slack.openHome(user)).plainText).not.toMatch(/cart/);
  }
  expect((await ask('', stranger)).plainText).toMatch(/Lock cart/);
});

it('takes signed requests in HTTP mode, and no others', async () => {
  await locks.hold('shop/cart', 'low');
  const { slack, card, says, bot, start, options } = await locks.run();
  await bot.stop('SIGTERM');
  const http = await start({
    env: { ...options.env, SLACK_APP_TOKEN: undefined, SLACK_SIGNING_SECRET: slack.signingSecret },
  });
  const url = `${http.url}/slack/events`;
  slack.deliverTo(url);

  const headers = {
    'x-slack-signature': `v0=${'0'.repeat(64)}`,
    'x-slack-request-timestamp': String(Math.floor(Date.now() / 1000)),
  };
  expect((await fetch(url, { method: 'POST', headers, body: 'command=/unstick' })).status).toBe(
    401,
  );

  const posted = await card(/Lock cart/);
  await slack.click(onCall, posted, 'Approve');
  await says(posted, /Resolved/);
});
