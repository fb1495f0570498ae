import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { CHANNELS, startLocalSlack, USERS } from '../../sandbox/slack/index.ts';
import { DESKTOP, launchBrowser, PHONE } from '../support/browser.ts';
import { actions, button, card, plain, startSampleApp } from '../support/sample-slack-app.ts';

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

describe.each([DESKTOP, PHONE])('the page at $width px', (viewport) => {
  let slack, app, page, problems, ts;
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const see = (text) => page.getByText(text).waitFor();
  const post = (message) => app.client.chat.postMessage({ channel: '#alerts', ...message });

  beforeEach(async () => {
    slack = await startLocalSlack({ ackTimeoutMs: 20_000, triggerLifetimeMs: 20_000 });
    app = await startSampleApp(slack);
    page = await browser.newPage({ viewport });
    problems = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('request', (sent) => sent.url().startsWith(slack.pageUrl) || problems.push(sent.url()));
    await page.goto(slack.pageUrl);
    ({ ts } = await post(card));
    await see('🔴 Upgrade is stuck');
  });

  afterEach(async () => {
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    await page.close();
    await app.stop();
    await slack.stop();
    expect([...problems, ...slack.rejections]).toEqual([]);
    expect(width).toBe(viewport.width);
  });

  it('refuses a stranger, lets on-call approve, and shows the thread', async () => {
    await see('Local stand-in for Slack');
    await page.getByLabel('Acting as').selectOption(USERS.stranger);
    await press('Approve');
    await see('You are not on call.');

    await page.getByLabel('Acting as').selectOption(USERS.onCall);
    await page.getByText('You are not on call.').waitFor({ state: 'detached' });
    await press('Approve');
    await see('Resolved');
    await press('1 reply');
    await see('By @on-call');
  });

  it('shows errors in a modal, and keeps what was typed while messages arrive', async () => {
    await press('Delete');
    await page.getByLabel('Name').fill('web-1');
    await post({ text: 'Meanwhile' });
    await see('Meanwhile');
    expect(await page.getByLabel('Name').inputValue()).toBe('web-1');
    expect(await page.getByLabel('Reason').inputValue()).toBe('It is stuck');
    await press('Delete pod');
    await see('Please complete this required field.');
    await page.getByLabel('Node is off').check();
    await press('Delete pod');
    await see('That is not its name.');
    await page.getByLabel('Name').fill('web-0');
    await press('Delete pod');
    await see('Deleted.');
    await press('Close');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
  });

  it('works menus, and asks before a button that wants confirming', async () => {
    await page.getByLabel('Snooze').selectOption('Day');
    await see('Chose day');
    await post(card);
    await press('More options');
    await page.getByRole('menuitem', { name: 'Mute' }).click();
    await see('Chose mute');

    const confirm = { text: plain('Really?'), confirm: plain('Do it'), deny: plain('Stop') };
    await post({ text: 'x', blocks: [actions(button('Approve', { confirm }))] });
    for (const name of ['Approve', 'Stop', 'Approve', 'Do it']) await press(name);
    await see('Resolved');
    expect(slack.deliveries).toHaveLength(3);
  });

  it('sends commands to the chosen channel, and opens App Home and permalinks', async () => {
    await press('# platform');
    await page.getByLabel('Slash command').fill('/unstick why pod/web-0');
    await press('Send');
    await see('You asked: why pod/web-0');
    expect(slack.ephemerals(USERS.onCall)[0].channel).toBe(CHANNELS.platform);
    await press('App Home');
    await see('Welcome, @on-call');

    const link = await app.client.chat.getPermalink({ channel: CHANNELS.alerts, message_ts: ts });
    await page.goto(link.permalink);
    await page.getByRole('complementary').getByText('Upgrade is stuck').waitFor();
  });

  it('keeps escaped text as text', async () => {
    await post({ text: '&lt;!channel&gt; &lt;img src=x&gt; `a &amp;&amp; b` <!here>' });
    const message = page.getByRole('article').filter({ hasText: '<!channel> <img src=x> a && b' });
    await message.waitFor();
    expect(await message.locator('.mention, img').allTextContents()).toEqual(['@here']);
  });
});
