import { Readable } from 'node:stream';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { BARE, namespace, pod, startCluster } from '../../sandbox/cluster/index.ts';
import { accessFrom } from '../../src/cluster/api/access.ts';
import { ClusterApi } from '../../src/cluster/api/api.ts';
import { freshSource } from '../../src/cluster/live/fresh-source.ts';
import { LiveSource } from '../../src/cluster/live/live-source.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { settle } from '../../src/cluster/snapshot.ts';
import { DROP, kubeconfigVia, startProxy } from '../support/faults/proxy.ts';
import { folderWith } from '../support/playbooks.ts';

const PODS = 2100;
const isFromCache = ({ url }) => url.includes('resourceVersion=0');
let cluster;

beforeAll(async () => {
  cluster = await startCluster(BARE);
  await cluster.client.apply(namespace('shop'));
  const pods = Array.from({ length: PODS }, (_, at) => pod(`shop/web-${at}`));
  await Readable.from(pods).forEach((one) => cluster.client.create(one), { concurrency: 24 });
});
afterAll(() => cluster.stop());

async function throughProxy() {
  const proxy = await startProxy(cluster.server, { ca: cluster.ca });
  const config = kubeconfigVia({ test: proxy.url }, cluster.tokenFor('admin'));
  const api = new ClusterApi(accessFrom({ kubeconfig: `${folderWith({ config })}/config` }));
  onTestFinished(() => {
    api.close();
    proxy.stop();
  });
  return { proxy, source: new LiveSource(api) };
}

const countIn = (source) => settle(source, (snapshot) => snapshot.list(Pods).length);

it("lists them from the API server's cache, in one answer", async () => {
  const { proxy, source } = await throughProxy();
  await expect.poll(() => countIn(new LiveSource(source.api))).toBe(PODS);
  expect(proxy.requests.some(isFromCache)).toBe(true);
  expect(proxy.requests.filter(({ url }) => url.includes('continue='))).toEqual([]);
});

it('pages them from a server that is too old to stream a list', async () => {
  const { proxy, source } = await throughProxy();
  const old = { status: 200, body: { major: '1', minor: '32+' } };
  proxy.rules.add(({ url }) => url === '/version', { before: () => old });
  expect(await countIn(source)).toBe(PODS);
  expect(proxy.requests.some(isFromCache)).toBe(false);
});

it('pages them when that one answer breaks off', async () => {
  const { proxy, source } = await throughProxy();
  proxy.rules.add(isFromCache, { after: () => DROP });
  expect(await countIn(source)).toBe(PODS);
  expect(proxy.requests.some(isFromCache)).toBe(true);
});

it('never takes them from the cache before a write', async () => {
  const { proxy, source } = await throughProxy();
  expect(await countIn(await freshSource(source, []))).toBe(PODS);
  expect(proxy.requests.some(isFromCache)).toBe(false);
});
