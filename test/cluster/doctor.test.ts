import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { BARE, ref, smallCrd, startCluster, until } from '../../sandbox/cluster/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { startLocalSlack } from '../../sandbox/slack/index.ts';
import { commandIn, kubeconfigWith, unstick } from '../support/command.ts';
import { folderWith, playbook } from '../support/playbooks.ts';
import { redisWith } from '../support/redis-setups.ts';

let cluster, redis, slack;

beforeAll(async () => {
  [cluster, redis, slack] = await Promise.all([
    startCluster(BARE),
    startRedis(),
    startLocalSlack(),
  ]);
});
afterAll(() => Promise.all([cluster.stop(), redis.stop(), slack.stop()]));

const command = (args, setup) => commandIn({ cluster, redis, slack }, args, setup);

async function doctor(args, setup) {
  const { code, stdout, stderr } = await command(['doctor', '-o', 'json', ...args], setup);
  expect(stderr).toBe('');
  const checks = JSON.parse(stdout).parts.flatMap((part) => part.checks);
  const told = checks.filter(({ result }) => result !== 'ok');
  return { code, told: told.map(({ result, text, fix = '' }) => `${result}: ${text}. ${fix}`) };
}
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

it('passes a sound set-up, and neither posts nor connects', async () => {
  const { code, stdout } = await command(['doctor']);
  expect(stdout).toMatch(/in #alerts[^]*has 2 members[^]*evicts nothing[^]*0 failures, 0 warnings/);
  expect([code, slack.messages(), slack.connections()]).toEqual([0, [], 0]);
});

it('names every fault of Slack at once', async () => {
  const scopes = ['chat:write', 'users:read', 'usergroups:read', 'channels:read', 'groups:read'];
  const lean = await startLocalSlack({ scopes });
  onTestFinished(() => lean.stop());
  const env = { SLACK_API_URL: lean.apiUrl, SLACK_BOT_TOKEN: lean.botToken };
  const route = {
    name: 'team',
    match: {},
    channel: 'general',
    approvers: ['S0NONE', lean.users.guest],
  };
  const config = { routes: [route] };
  expect(await doctor(['--roles', 'slack'], { env, config })).toEqual({
    code: 1,
    told: matching(
      /failed: It lacks commands, channels:history and groups:history.*reinstall/,
      /failed: SLACK_APP_TOKEN.*connections:write/,
      /failed: The bot is not in #general/,
      /failed: Group S0NONE/,
      /warning: User U0GUEST is a guest/,
    ),
  });
});

it('judges persistence and eviction, also where CONFIG or INFO is forbidden', async () => {
  const cache = ['maxmemory 100mb', 'maxmemory-policy allkeys-lru'];
  const told = async (...lines) => {
    const env = { REDIS_URL: (await redisWith(() => lines)).url };
    return (await doctor(['--roles', 'checks'], { env })).told.filter(
      (line) => !line.includes('Nodes'),
    );
  };
  expect(await told(...cache)).toEqual(
    matching(/failed: It saves nothing.*appendonly yes/, /failed: .*lru.*noeviction/),
  );
  expect(await told(...cache, 'rename-command CONFIG ""')).toEqual(
    matching(/warning: It keeps no append-only file/, /failed: .*allkeys-lru/),
  );
  const env = {
    REDIS_URL: (await redisWith(() => ['user default on nopass ~* &* +@all -info'])).url,
  };
  const { stdout } = await command(['doctor', '--roles', 'slack'], { env });
  expect(stdout).toMatch(/persistence and eviction policy cannot be read/);
});

it('names a playbook that is faulty, or whose kind the cluster lacks', async () => {
  const folder = folderWith({
    'a.yaml': playbook({ when: 'a = 1' }, { id: 'faulty' }),
    'b.yaml': playbook({ apiVersion: 'exmaple.com/v1', when: true }),
  });
  expect(await doctor(['--playbooks', folder])).toEqual({
    code: 1,
    told: matching(/failed: Playbook faulty is off/, /warning: It has no Widget in exmaple.com/),
  });
  expect(await command(['rbac', '--playbooks', folder])).toMatchObject({ code: 2, stdout: '' });
});

it('tells dead, locked and over-trusting clusters apart', async () => {
  const server = `https://127.0.0.1:${await freePort()}`;
  const clusters = [
    { name: 'dead', kubeconfig: kubeconfigWith(cluster, { server }) },
    { name: 'locked', kubeconfig: kubeconfigWith(cluster) },
    {
      name: 'admin',
      kubeconfig: cluster.kubeconfig,
      workloadClusters: { contexts: { 'fleet/a': 'gone' } },
    },
    { name: 'left-out', context: 'gone' },
  ];
  const args = ['--roles', 'checks', '--clusters', 'dead,locked,admin'];
  expect(await doctor(args, { config: { clusters } })).toEqual({
    code: 1,
    told: matching(
      /failed: Cannot reach the cluster/,
      /failed: .*rejects the credentials/,
      /warning: It can read every Secret and change Nodes/,
      /warning: Workload cluster fleet\/a cannot be read/,
    ),
  });
});

it('prints commands that give a new account its rights, and never Secrets', async () => {
  await cluster.installCrds([smallCrd('example.com', 'Widget')]);
  await cluster.client.apply(ref('v1', 'ServiceAccount', 'default/new'));
  const token = (await cluster.kubectl(['create', 'token', 'new'])).trim();
  const setup = { env: { KUBECONFIG: kubeconfigWith(cluster, { token }) } };
  const examine = () => doctor(['--roles', 'checks,remedies'], setup);
  async function follow(line) {
    const words = /`unstick (.*) \| kubectl/.exec(line)[1].replaceAll("'", '').split(' ');
    const { stdout } = await unstick(words);
    await cluster.client.apply(...parseAllDocuments(stdout).map((document) => document.toJS()));
  }

  const { code, told } = await examine();
  expect([code, told]).toEqual([
    1,
    matching(
      /failed: It cannot read pods, nodes/,
      /note: .*example.com/,
      /failed: It cannot make the writes/,
    ),
  ]);
  await follow(told[2]);
  await follow(told[1]);
  await until(async () => (await examine()).told.length === 0);

  const as = ['--as', 'system:serviceaccount:default:new', '-n', 'kube-system'];
  for (const right of [
    'list secrets',
    'get secrets',
    'list configmaps',
    'create pods --subresource=exec',
  ]) {
    await expect(
      cluster.kubectl(['auth', 'can-i', ...right.split(' '), ...as]),
    ).rejects.toMatchObject({ stdout: 'no\n' });
  }
});
