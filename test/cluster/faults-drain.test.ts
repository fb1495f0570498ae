import { afterAll, beforeAll, expect, it } from 'vitest';
import { BOT_USER, ref, startCluster, until } from '../../sandbox/cluster/index.ts';
import {
  DRAINED_NODE,
  drain,
  stageBlockedDrain,
  WEB_BUDGET,
} from '../../sandbox/incidents/blocked-drain.ts';
import { DROP } from '../support/faults/proxy.ts';
import { startRig, WAIT_MS } from '../support/faults/rig.ts';

let cluster, rig;
beforeAll(async () => {
  cluster = await startCluster();
  rig = await startRig(cluster, { config: { stuckAfter: '3s' } });
});
afterAll(() => Promise.all([rig.stop(), cluster.stop()]));

async function relaxUntilDrained(drained) {
  const { slack } = rig;
  const card = await slack.waitFor(
    () =>
      slack
        .messages()
        .find(({ plainText }) => /Relax budget web-pdb.*\n.*Dry run passed/.test(plainText)),
    WAIT_MS,
  );
  const { value } = card.blocks
    .flatMap(({ elements = [] }) => elements)
    .find((one) => one.action_id === 'approve' && one.value.includes('relax-budget'));
  await slack.click(slack.users.onCall, card, 'Approve…', value);
  const dialog = await slack.waitFor(() => slack.modal(slack.users.onCall));
  expect(dialog.plainText).toMatch(
    /1 of 3 replicas will be left[^]*- spec.minAvailable: "50%"\n\+ spec.minAvailable: 1/,
  );
  await slack.submit(slack.users.onCall);

  expect(await drained).toContain(`node/${DRAINED_NODE} drained`);
  await until(async () => !(await cluster.client.get(WEB_BUDGET)).metadata.annotations);
  expect((await cluster.client.get(WEB_BUDGET)).spec.minAvailable).toBe('50%');

  await cluster.kubectl(['uncordon', DRAINED_NODE]);
  const ending = /Resolved[^]*Fixed.*\n.*temporary change has ended.\n.*Cleared/;
  await slack.waitFor(() => ending.test(slack.message(card).plainText), WAIT_MS);
}

const budgetWrites = async () =>
  (await cluster.audit.writes(BOT_USER))
    .filter(({ resource, code }) => resource === 'poddisruptionbudgets' && code === 200)
    .map(({ body }) => body.find(({ path }) => path === '/spec/minAvailable').value);

it(
  'takes a blocked kubectl drain through approval to its end and a restored budget, also if the worker is killed',
  { timeout: 300_000 },
  async ({ onTestFailed }) => {
    onTestFailed(() =>
      console.error(
        rig.log(),
        rig.slack.messages().map(({ plainText }) => plainText),
      ),
    );
    const { drained } = await stageBlockedDrain(cluster);
    await relaxUntilDrained(drained);
    expect(await budgetWrites()).toEqual([1, '50%']);

    await until(async () => (await cluster.client.get(WEB_BUDGET)).status.currentHealthy === 3);
    const isRelaxing = ({ method, url }) => method === 'PATCH' && !url.includes('dryRun');
    const killed = rig.rules.once(isRelaxing, 'after', ({ replica }) =>
      replica.kill().then(() => DROP),
    );
    await relaxUntilDrained(drain(cluster, DRAINED_NODE));
    await killed;
    expect(await budgetWrites()).toEqual([1, '50%', 1, '50%']);
    expect(
      (await cluster.client.get(ref('apps/v1', 'Deployment', 'storefront/web'))).spec.replicas,
    ).toBe(3);
  },
);
