import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  BOT_USER,
  deployment,
  namespace,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import { kubeconfig } from '../../sandbox/cluster/users.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { runBot } from '../support/bot.ts';
import { probe, unstick } from '../support/command.ts';
import { folderWith } from '../support/playbooks.ts';

const NOWHERE = { spec: { nodeSelector: { rack: 'none' } } };
let cluster;
let redis;

beforeAll(async () => {
  [cluster, redis] = await Promise.all([startCluster(), startRedis()]);
  await cluster.addNode('worker-0');
  await cluster.client.apply(namespace('shop'));
  await cluster.client.apply(deployment('shop/web', NOWHERE));
});
afterAll(() => Promise.all([cluster.stop(), redis.stop()]));

describe('the built command', () => {
  async function expectDiagnosisWith(edit) {
    const config = JSON.parse(
      kubeconfig(cluster.server, cluster.ca, 'admin', cluster.tokenFor('admin')),
    );
    edit(config.clusters[0].cluster, config.users[0]);
    const env = { KUBECONFIG: `${folderWith({ config })}/config` };
    await expect
      .poll(() => unstick(['diagnose', '--stuck-after', '0s'], env), { timeout: 60_000 })
      .toMatchObject({ code: 1, stdout: expect.stringContaining('rack=none') });
  }

  it('signs in through a credential plugin', async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = { apiVersion, status: { token: cluster.tokenFor('admin') } };
    const args = ['-p', 'process.argv[1]', JSON.stringify(credential)];
    await expectDiagnosisWith((_, account) => {
      account.user = { exec: { apiVersion, command: process.execPath, args } };
    });
  });

  it("goes through the kubeconfig's proxy", async () => {
    let tunnels = 0;
    const proxy = createServer().on('connect', (_, client) => {
      tunnels++;
      const server = connect(Number(new URL(cluster.server).port), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.on('error', () => server.destroy()).pipe(server);
      server.on('error', () => client.destroy()).pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());

    await expectDiagnosisWith((entry) => {
      entry['proxy-url'] = `http://127.0.0.1:${proxy.address().port}`;
    });
    expect(tunnels).toBeGreaterThan(0);
  });
});

describe('periodic checks', () => {
  async function afterChecks(bot, more) {
    const count = async () =>
      Number(/check_duration_seconds_count (\d+)/.exec((await probe(bot, '/metrics')).body)[1]);
    const wanted = (await count()) + more;
    await until(async () => (await count()) >= wanted);
  }

  it('ask the API server nothing while pods wait in namespaces not seen before', async () => {
    const { bot, ask } = await runBot({ cluster, redis, config: { stuckAfter: '1h' } });
    await afterChecks(bot, 3);
    const before = (await cluster.audit.requests(BOT_USER)).length;

    for (const team of ['search', 'billing']) {
      await cluster.client.apply(namespace(team));
      await cluster.client.apply(deployment(`${team}/api`, NOWHERE));
    }
    await until(async () => /3 .*waiting/.test((await ask('status')).plainText));
    await afterChecks(bot, 3);
    expect((await cluster.audit.requests(BOT_USER)).slice(before)).toEqual([]);
  });
});
