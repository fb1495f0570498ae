import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { BARE, startCluster, until } from '../../sandbox/cluster/index.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { startLocalSlack } from '../../sandbox/slack/index.ts';
import { privateRedis } from '../../src/incidents/redis/private-server.ts';
import { runBot } from '../support/bot.ts';
import { commandIn, kubeconfigWith, probe } from '../support/command.ts';
import { folderWith, STALE_LOCK } from '../support/playbooks.ts';
import { redisWith, workspaceForTest } from '../support/redis-setups.ts';

const LOCK = /A migration lock is still held/;
let cluster, redis, slack, PATH;

beforeAll(async () => {
  [cluster, redis, slack] = await Promise.all([
    startCluster(BARE),
    startRedis(),
    startLocalSlack(),
  ]);
  PATH = dirname(await programPath('redis-server'));
  await cluster.grantBot({ alsoRead: ['configmaps'] });
  await cluster.client.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'migration', namespace: 'default', labels: { lock: 'held' } },
  });
});
afterAll(() => Promise.all([cluster.stop(), redis.stop(), slack.stop()]));

/** A bot with one incident to report. */
const botWithCard = (options) =>
  runBot({
    cluster,
    redis,
    args: ['--playbooks', folderWith({ 'lock.yaml': STALE_LOCK })],
    ...options,
  });

const command = (args, setup) => commandIn({ cluster, redis, slack }, args, setup);

const linesOf = (bot) =>
  bot
    .log()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const metricsOf = async (bot) => (await probe(bot, '/metrics')).body;
const isReady = (bot) => until(async () => (await probe(bot, '/readyz')).status === 200);

describe('a running bot', () => {
  it('tells the truth in probes, metrics and logs, and stops cleanly', async () => {
    const { bot, card, slack, ask } = await botWithCard();
    await card(LOCK);
    expect(await probe(bot, '/healthz')).toEqual({ status: 200, body: 'ok\n' });
    expect(await probe(bot, '/readyz')).toEqual({ status: 200, body: 'ok\n' });
    expect((await probe(bot, '/slack/events')).status).toBe(404);

    await ask('freeze');
    const scrapes = await Promise.all([1, 2, 3, 4].map(() => metricsOf(bot)));
    for (const text of scrapes) {
      expect(text).toContain('unstick_incidents{cluster="test",severity="warning"} 1');
      expect(text).toMatch(/^unstick_check_age_seconds\{cluster="test"\} \d/m);
      expect(text).toMatch(/^unstick_queue_depth\{queue="checks-test"\} \d/m);
      expect(text).toMatch(/^unstick_frozen 1$/m);
    }
    const { groups } = parse(readFileSync('deploy/helm/unstick/alerts.yaml', 'utf8'));
    for (const { expr } of groups[0].rules) {
      expect(expr).toContain('unstick_');
      for (const [name] of expr.matchAll(/unstick_\w+/g))
        expect(scrapes[0]).toContain(`# TYPE ${name} `);
    }

    await redis.restart(async () => {
      await until(() => bot.log().includes('Redis does not answer'));
      expect(await probe(bot, '/readyz')).toEqual({
        status: 503,
        body: 'Redis does not answer.\n',
      });
      expect((await probe(bot, '/healthz')).status).toBe(200);
      const text = await metricsOf(bot);
      expect(text).toMatch(/^unstick_redis_up 0$/m);
      expect(text).not.toMatch(/^unstick_(frozen|incidents|undelivered)/m);
    });
    await until(() => bot.log().includes('Redis is back'));
    await isReady(bot);

    slack.faults.serverError('apps.connections.open', 1000);
    slack.faults.dropSockets();
    await until(async () => (await probe(bot, '/readyz')).body.includes('socket to Slack'));
    expect(await metricsOf(bot)).toMatch(/^unstick_slack_connected 0$/m);
    slack.faults.clear();
    await isReady(bot);

    await bot.stop('SIGTERM');
    const lines = linesOf(bot);
    expect(lines.slice(-2).map(({ msg }) => msg)).toEqual(['Stopping', 'Stopped']);
    for (const line of lines)
      expect(Object.keys(line)).toEqual(expect.arrayContaining(['level', 'time', 'msg']));
    for (const token of [slack.botToken, slack.appToken]) expect(bot.log()).not.toContain(token);
    await until(() => slack.connections() === 0);
  });

  it('says once that a cluster is unreachable, and stays ready for the others', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    const clusters = [
      { name: 'dead', kubeconfig: kubeconfigWith(cluster, { server }) },
      { name: 'well' },
    ];
    const { bot, card } = await botWithCard({ config: { clusters } });
    await card(LOCK);
    await card(/Cannot reach the cluster/);
    expect(linesOf(bot).filter(({ level }) => level !== 'info')).toMatchObject([
      { cluster: 'dead', msg: expect.stringContaining(`Cannot reach the cluster at ${server}`) },
    ]);
    expect((await probe(bot, '/readyz')).status).toBe(200);
  });
});

describe('a bot that cannot start', () => {
  const closed = async (scheme) => `${scheme}://127.0.0.1:${await freePort()}`;

  it.for([
    ['no bot token', () => ({ env: { SLACK_BOT_TOKEN: undefined } }), /Set SLACK_BOT_TOKEN/],
    ['no app token', () => ({ env: { SLACK_APP_TOKEN: '' } }), /Set SLACK_APP_TOKEN/],
    [
      'swapped tokens',
      () => ({ env: { SLACK_BOT_TOKEN: slack.appToken } }),
      /goes in SLACK_APP_TOKEN/,
    ],
    [
      'a wrong bot token',
      () => ({ env: { SLACK_BOT_TOKEN: 'xoxb-1' } }),
      /rejected SLACK_BOT_TOKEN/,
    ],
    [
      'a wrong app token',
      () => ({ env: { SLACK_APP_TOKEN: 'xapp-1' } }),
      /rejected SLACK_APP_TOKEN/,
    ],
    [
      'no way to Slack',
      async () => ({ env: { SLACK_API_URL: await closed('http') } }),
      /Cannot reach Slack/,
    ],
    [
      'a channel without it',
      () => ({ env: { UNSTICK_CHANNEL: '#general' } }),
      /not in #general.*invite/,
    ],
    [
      'no way to Redis',
      async () => ({ env: { REDIS_URL: await closed('redis') } }),
      /Cannot reach Redis at 127/,
    ],
    [
      'no Redis at all',
      () => ({ env: { REDIS_URL: undefined, PATH: folderWith({}) } }),
      /install redis-server/,
    ],
    [
      'a missing kubeconfig',
      () => ({ env: { KUBECONFIG: `${folderWith({})}/none` } }),
      /kubeconfig/,
    ],
    [
      'a misspelt setting',
      () => ({ config: 'storm: 3\nchanel: alerts' }),
      /unstick.yaml:2.*channel/,
    ],
    [
      'an unknown log level',
      () => ({ env: { UNSTICK_LOG_LEVEL: 'loud' } }),
      /UNSTICK_LOG_LEVEL has no "loud"/,
    ],
  ])('gives one line for %s', async ([, fault, line]) => {
    const { code, stdout, stderr } = await command(['serve'], await fault());
    expect({ code, lines: (stdout + stderr).trim().split('\n') }).toEqual({
      code: 2,
      lines: [expect.stringMatching(line)],
    });
  });
});

describe('the private Redis', () => {
  it('is shared by a second bot, outlives the first, and keeps its data', async () => {
    const state = workspaceForTest().path('state');
    const { bot, start, card, slack, ask } = await botWithCard({
      redis: undefined,
      env: { UNSTICK_STATE_DIR: state, PATH },
    });
    const running = [bot];
    onTestFinished(() => Promise.all(running.map((one) => one.stop('SIGTERM'))));
    await card(LOCK);

    running.push(await start());
    await bot.stop('SIGTERM');
    await until(() => running[1].log().includes('Redis is back'));
    await running[1].stop('SIGTERM');
    expect(existsSync(`${state}/redis.sock`)).toBe(false);

    running.push(await start());
    await ask('check');
    expect((await ask('')).plainText).toMatch(/1 open incident/);
    expect(slack.messages().filter(({ plainText }) => LOCK.test(plainText))).toHaveLength(1);
  });

  it('ends with a bot that is killed, and loses nothing', async () => {
    const state = folderWith({});
    const { bot, start, card, ask } = await botWithCard({
      redis: undefined,
      env: { UNSTICK_STATE_DIR: state, PATH },
    });
    await card(LOCK);
    await ask('freeze for the night');
    await bot.stop('SIGKILL');
    await until(() => !existsSync(`${state}/redis.sock`));
    expect(statSync(`${state}/appendonlydir`).mode & 0o077).toBe(0);

    await start();
    expect((await ask('')).plainText).toMatch(/1 open incident[^]*for the night/);
  });

  it('is started once by several that need it at the same moment', async () => {
    const state = folderWith({});
    vi.stubEnv('PATH', PATH);
    const servers = await Promise.all([1, 2, 3].map(() => privateRedis(state)));
    vi.unstubAllEnvs();
    await Promise.all(servers.map((server) => server.stop()));
    expect(readFileSync(`${state}/redis.log`, 'utf8').match(/ready to exit/g)).toHaveLength(1);
  });

  it('is not kept where other users could replace it', async () => {
    const state = folderWith({});
    chmodSync(state, 0o777);
    const env = { REDIS_URL: undefined, UNSTICK_STATE_DIR: state, PATH };
    expect((await command(['audit'], { env })).stderr).toMatch(/Other users can write to/);
  });
});

describe('other ways to run Redis', () => {
  /** A card takes queues, scripts and streams; `why` also takes an answer through Redis. */
  async function works(url, settings, env) {
    const { card, ask, bot } = await botWithCard({
      redis: { url },
      config: { redis: settings },
      env,
    });
    await card(LOCK);
    expect((await ask('why configmap default/migration')).plainText).toMatch(/never released/);
    await bot.stop();
    expect(linesOf(bot).filter(({ level }) => level !== 'info')).toEqual([]);
  }
  const refusal = async (url, settings, env) =>
    (await command(['audit'], { env: { REDIS_URL: url, ...env }, config: { redis: settings } }))
      .stderr;

  it('works over TLS, with a password of any characters', async () => {
    const caFile = `${folderWith({ ca: cluster.ca })}/ca`;
    const served = `${dirname(cluster.kubeconfig)}/apiserver`;
    const password = 'p@ss/w%rd#?';
    const { port } = await redisWith((port) => [
      'port 0',
      `tls-port ${port}`,
      `tls-cert-file ${served}.crt`,
      `tls-key-file ${served}.key`,
      'tls-auth-clients no',
      `requirepass "${password}"`,
    ]);
    const url = `rediss://127.0.0.1:${port}`;
    await works(url, { caFile }, { REDIS_PASSWORD: `${password}\n` });

    expect(await refusal(url, {})).toMatch(/Set redis.caFile/);
    expect(await refusal(url, { caFile }, { REDIS_PASSWORD: 'other' })).toMatch(
      /Check the password/,
    );
    expect(await refusal(`redis://127.0.0.1:${port}`, {})).toMatch(/rediss:/);
    expect(await refusal(`rediss://:${password}@127.0.0.1:${port}`, {})).toMatch(
      /^unstick: REDIS_URL must/,
    );
  });

  it.for([
    ['the same password', ['requirepass secret']],
    ['no password', []],
  ])('finds the master through a Sentinel with %s', async ([, auth]) => {
    const master = await redisWith(() => ['requirepass secret']);
    const { port } = await redisWith(
      () => [
        `sentinel monitor main 127.0.0.1 ${master.port} 1`,
        'sentinel auth-pass main secret',
        ...(auth as string[]),
      ],
      { args: ['--sentinel'] },
    );
    const sentinel = {
      name: 'main',
      nodes: [`127.0.0.1:${await freePort()}`, `127.0.0.1:${port}`],
    };
    await works(undefined, { sentinel }, { REDIS_PASSWORD: 'secret' });
  });

  it('works on a Redis Cluster, given a node that has none of its keys', async () => {
    const buses = [await freePort(), await freePort()];
    const nodes = await Promise.all(
      buses.map((bus) => redisWith(() => ['cluster-enabled yes', `cluster-port ${bus}`])),
    );
    const clients = nodes.map(({ url }) => new Redis(url));
    onTestFinished(() => clients.forEach((client) => client.disconnect()));
    const [other, owner] = clients;
    const slot = await owner.cluster('KEYSLOT', '{unstick}');
    await owner.call('CLUSTER', 'ADDSLOTS', slot);
    await other.call('CLUSTER', 'ADDSLOTSRANGE', 0, slot - 1, slot + 1, 16_383);
    await other.call('CLUSTER', 'MEET', '127.0.0.1', nodes[1].port, buses[1]);
    for (const client of clients)
      await until(async () => (await client.cluster('INFO')).includes('state:ok'));

    await works(nodes[0].url, { cluster: true });
    expect(await refusal(nodes[0].url, {})).toMatch(/set redis.cluster to true/);
    expect(await refusal(redis.url, { cluster: true })).toMatch(/take out redis.cluster/);
  });

  it('works on Valkey', async () => {
    await works((await redisWith(() => [], { program: 'valkey-server' })).url, {});
  });
});
