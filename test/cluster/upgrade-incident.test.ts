import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { botEnvironment } from '../../sandbox/bot.ts';
import { BOT_USER, startCluster } from '../../sandbox/cluster/index.ts';
import { openshiftUpgrade } from '../../sandbox/incidents/openshift-upgrade.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { runBot } from '../support/bot.ts';
import { unstick } from '../support/command.ts';

const LABEL = 'node-role.kubernetes.io/control-plane';
let cluster, redis;

beforeAll(async () => {
  [cluster, redis] = await Promise.all([startCluster(), startRedis()]);
  await cluster.addNode('worker-0');
  await openshiftUpgrade.stage(cluster);
});
afterAll(() => Promise.all([cluster.stop(), redis.stop()]));

it('diagnoses the live cluster without a write, and one namespace for someone with rights only there', async () => {
  const namespace = 'openshift-machine-config-operator';
  await cluster.kubectl([
    'create',
    'role',
    'pods',
    '-n',
    namespace,
    '--verb=list',
    '--resource=pods',
  ]);
  await cluster.kubectl([
    'create',
    'rolebinding',
    'pods',
    '-n',
    namespace,
    '--role=pods',
    '--user=reader',
  ]);
  const diagnose = async (KUBECONFIG, ...args) =>
    JSON.parse(
      (await unstick(['diagnose', '--stuck-after', '0s', '-o', 'json', ...args], { KUBECONFIG }))
        .stdout,
    );

  expect(await diagnose(cluster.botKubeconfig)).toMatchObject({
    incidents: [{ cause: 'masters-lack-control-plane-label' }],
    blindSpots: [],
  });
  expect(await cluster.audit.writes(BOT_USER)).toEqual([]);

  const { incidents, blindSpots } = await diagnose(
    cluster.kubeconfigFor('reader'),
    '-n',
    namespace,
  );
  expect(incidents).toMatchObject([{ stuck: [expect.stringContaining(`Pod/${namespace}/`)] }]);
  expect(blindSpots.join()).toMatch(/Reading Node objects is forbidden/);

  // Someone who may list nothing must not get the exit code of a healthy cluster.
  const blind = await unstick(['diagnose', '--kubeconfig', cluster.kubeconfigFor('stranger')]);
  expect(blind).toMatchObject({ code: 2, stdout: expect.stringContaining('Read context sandbox') });
});

it('takes a stuck upgrade from alert through denial and approval to Resolved, and back by Undo', async () => {
  const { slack, options, card, says, inThread, told, ask } = await runBot({ cluster, redis });
  const { onCall, secondOnCall, stranger, outsider } = slack.users;
  const labelled = async () =>
    (await cluster.client.list('v1', 'Node'))
      .filter((node) => LABEL in node.metadata.labels)
      .map((node) => node.metadata.name);

  const posted = await card(/The upgrade to 4.19.12 is stuck/);
  const offered = await says(posted, /Dry run passed/);
  expect(offered.plainText).toMatch(/fixed in 4.19.14/);
  await inThread(posted, /oc label node/);
  expect((await ask('')).plainText).toMatch(/1 open incident/);
  expect((await ask('why clusterversion version')).plainText).toMatch(
    /only the older master label[^]*It has a card/,
  );

  for (const user of [stranger, outsider]) {
    await slack.click(user, posted, 'Approve');
    await told(user, /not an approver/);
  }
  await slack.click(secondOnCall, posted, 'Deny');
  expect((await says(posted, /Denied by/)).buttons).not.toContain('Approve');
  await slack.click(onCall, offered, 'Approve');
  await told(onCall, /was denied/);
  expect(await cluster.audit.writes(BOT_USER)).toEqual([]);

  await slack.click(onCall, posted, 'Offer again');
  await says(posted, /Fix \(low risk\)/);
  const click = await slack.click(onCall, posted, 'Approve');
  await slack.faults.repeat(click);
  await says(posted, /Resolved[^]*Fixed/);
  await inThread(posted, /Resolved after/);
  expect(await labelled()).toEqual(['master-0', 'master-1', 'master-2']);
  const writes = await cluster.audit.writes(BOT_USER);
  expect(writes.filter(({ verb }) => verb === 'patch')).toHaveLength(3);
  const events = await cluster.client.list('v1', 'Event', { namespace: 'default' });
  const own = events.filter(({ reason }) => reason === 'RemedyApplied');
  expect(own.map(({ message }) => message.includes(onCall))).toEqual([true, true, true]);

  await slack.click(onCall, posted, 'Undo');
  await says(posted, /Undone/);
  expect(await labelled()).toEqual([]);
  expect(slack.messages()).toHaveLength(1);

  const env = botEnvironment(options, tmpdir());
  const config = `${cluster.kubeconfig}.unstick.json`;
  await writeFile(config, JSON.stringify(options.config));
  const audit = async (...args) =>
    (await unstick(['audit', '--config', config, ...args], env)).stdout;
  const actions = (await audit())
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).action);
  expect(actions).toEqual(
    expect.arrayContaining([
      'opened',
      'request-refused',
      'denied',
      'approved',
      'write-intended',
      'write-made',
      'resolved',
      'undone',
    ]),
  );
  expect(await audit('--verify')).toMatch(/is whole/);
});
