import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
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
import { accessFrom } from '../../src/cluster/api/access.ts';
import { ClusterApi } from '../../src/cluster/api/api.ts';
import { LiveSource } from '../../src/cluster/live/live-source.ts';
import { Namespaces } from '../../src/cluster/objects/namespace.ts';
import { Nodes } from '../../src/cluster/objects/node.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { settle } from '../../src/cluster/snapshot.ts';
import { runBot } from '../support/bot.ts';
import { kubeconfigWith, probe, unstick } from '../support/command.ts';
import { startRelay } from '../support/faults/relay.ts';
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
    const relay = await startRelay(cluster.server);
    const proxy = createServer().on('connect', (_, client) => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      relay.carry(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());

    await expectDiagnosisWith((entry) => {
      entry['proxy-url'] = `http://127.0.0.1:${proxy.address().port}`;
    });
    expect(relay.opened()).toBeGreaterThan(0);
  });
});

describe('watches', () => {
  /** Three kinds watched through a relay, and confirmed so that each watch is open. */
  async function watchThrough(relay, options = {}) {
    const token = cluster.tokenFor('admin');
    const api = new ClusterApi(
      accessFrom({ kubeconfig: kubeconfigWith(cluster, { server: relay.url, token }) }),
    );
    const source = new LiveSource(api, { watch: true, ...options });
    onTestFinished(() => {
      source.stop();
      api.close();
    });
    const read = (snapshot) => [Namespaces, Nodes, Pods].flatMap((kind) => snapshot.list(kind));
    const seen = async () => (await settle(source, read)).map(({ metadata }) => metadata.name);
    async function confirmed() {
      const since = Date.now();
      await settle(source, read);
      await source.confirm(since);
      return seen();
    }
    await confirmed();
    await confirmed();
    return { confirmed, seen };
  }

  it('share one connection, and another after it is cut', async () => {
    const relay = await startRelay(cluster.server);
    const { confirmed } = await watchThrough(relay);
    expect(relay.offeringHttp2()).toBe(1);

    relay.cut();
    await cluster.client.apply(namespace('after-cut'));
    await until(async () => (await confirmed()).includes('after-cut'));
    const opened = relay.opened();
    await confirmed();
    await confirmed();
    expect(relay.offeringHttp2()).toBeGreaterThan(1);
    expect(relay.opened()).toBe(opened);
  });

  it('catch up over a new connection when the shared one has gone silent', async () => {
    const relay = await startRelay(cluster.server);
    const { confirmed } = await watchThrough(relay);
    relay.silenceHttp2();
    await cluster.client.apply(namespace('in-silence'));
    expect(await confirmed()).toContain('in-silence');
  });

  it('are left open while their connection answers pings, and moved when it stops', async () => {
    const relay = await startRelay(cluster.server);
    const { seen } = await watchThrough(relay, { silenceMs: 2000 });
    const watches = async () =>
      (await cluster.audit.requests('admin')).filter(({ uri }) => uri.includes('/nodes?watch'));
    const before = (await watches()).length;
    expect(before).toBeGreaterThan(0);
    await sleep(5000);
    expect(await watches()).toHaveLength(before);

    relay.silenceHttp2();
    await cluster.client.apply(namespace('after-pings'));
    await until(async () => (await seen()).includes('after-pings'));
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
    const requests = () => cluster.audit.requests(BOT_USER);
    const before = await until(async () => {
      const { length } = await requests();
      await afterChecks(bot, 4);
      return (await requests()).length === length && length;
    });

    for (const team of ['search', 'billing']) {
      await cluster.client.apply(namespace(team));
      await cluster.client.apply(deployment(`${team}/api`, NOWHERE));
    }
    await until(async () => /3 .*waiting/.test((await ask('status')).plainText));
    await afterChecks(bot, 3);
    expect((await requests()).slice(before)).toEqual([]);
  });
});
