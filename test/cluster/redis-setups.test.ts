import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { until } from '../../sandbox/cluster/index.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { privateRedis } from '../../src/incidents/redis/private-server.ts';
import { linesOf, LOCK, useInstallation } from '../support/operating.ts';
import { folderWith } from '../support/playbooks.ts';
import { redisWith, workspaceForTest } from '../support/redis-setups.ts';

const { parts, botWithCard, command } = useInstallation();
const PATH = dirname(await programPath('redis-server'));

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
    const caFile = `${folderWith({ ca: parts.cluster.ca })}/ca`;
    const served = `${dirname(parts.cluster.kubeconfig)}/apiserver`;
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
    expect(await refusal(parts.redis.url, { cluster: true })).toMatch(/take out redis.cluster/);
  });

  it('refuses a database that is not a number', async () => {
    expect(await refusal(`${parts.redis.url}/unstick`, {})).toMatch(/number of a database/);
  });

  it('works on Valkey', async () => {
    await works((await redisWith(() => [], { program: 'valkey-server' })).url, {});
  });
});
