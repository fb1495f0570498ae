import { randomUUID } from 'node:crypto';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { startBot } from '../../sandbox/bot.ts';
import { startLocalSlack } from '../../sandbox/slack/index.ts';

/** Slack's three seconds are measured by the benchmark. A busy test machine gets longer. */
export const PATIENT = { ackTimeoutMs: 30_000, triggerLifetimeMs: 30_000 };
const WAIT_MS = 60_000;

/**
 * For one test: a local Slack, and the built bot (`npm run build` first) watching `cluster`. Tests can
 * share a Redis, as each gets its own key prefix. Everything stops when the test ends, and the test
 * fails if Slack rejected anything.
 */
export async function runBot({
  cluster,
  redis,
  config = {},
  args = [],
  env = {},
  slackOptions = {},
  kubeconfig = cluster.botKubeconfig,
}) {
  const slack = await startLocalSlack({ ...PATIENT, ...slackOptions });
  const fullConfig = {
    every: '500ms',
    stuckAfter: '0s',
    storm: 100,
    redis: { prefix: `t${randomUUID()}` },
    ...config,
  };
  const options = {
    slack,
    kubeconfig,
    redisUrl: redis?.url,
    config: fullConfig,
    args,
    env: { UNSTICK_CLUSTER: 'test', ...env },
  };
  const bots = [];
  onTestFailed(() => console.error(bots.map((bot) => bot.log()).join('\n')));
  onTestFinished(async () => {
    await Promise.all(bots.map((bot) => bot.stop()));
    await slack.stop();
    expect(slack.rejections).toEqual([]);
  });

  /** Another replica, or the same bot after a stop. */
  async function start(more = {}) {
    const bot = await startBot({ ...options, ...more });
    bots.push(bot);
    return bot;
  }
  const has = (message, wanted) => (message?.plainText.match(wanted) ? message : undefined);

  return {
    slack,
    options,
    start,
    bot: await start(),
    /** The first card in a channel that says this. */
    card: (wanted, channel) =>
      slack.waitFor(() => slack.messages(channel).find((one) => has(one, wanted)), WAIT_MS),
    /** The same card, once it says this. */
    says: (card, wanted) => slack.waitFor(() => has(slack.message(card), wanted), WAIT_MS),
    inThread: (card, wanted) =>
      slack.waitFor(() => slack.thread(card).find((one) => has(one, wanted)), WAIT_MS),
    told: (user, wanted) =>
      slack.waitFor(() => slack.ephemerals(user).find((one) => has(one, wanted)), WAIT_MS),
    ask: async (text, user = slack.users.onCall) => (await slack.slash(user, text)).reply(),

    /** Presses a button of the fix whose text matches, on a card that may offer several. */
    async press(user, card, fix, label = /^Approve/) {
      const blocks = await slack.waitFor(() => {
        const all = slack.message(card).blocks;
        const at = all.findIndex(
          (block, index) =>
            JSON.stringify(block).match(fix) &&
            all[index + 1]?.elements?.some((element) => element.text?.text?.match(label)),
        );
        return at >= 0 && all.slice(at, at + 2);
      }, WAIT_MS);
      const { value } = blocks[1].elements.find((element) => element.text?.text?.match(label));
      return slack.click(user, card, label, value);
    },
  };
}
