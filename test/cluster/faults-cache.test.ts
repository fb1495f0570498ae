import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  BARE,
  namespace,
  ref,
  smallCrd,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import { accessFrom } from '../../src/cluster/api/access.ts';
import { ClusterApi } from '../../src/cluster/api/api.ts';
import { UNREACHABLE } from '../../src/cluster/blind-spots.ts';
import { freshSource } from '../../src/cluster/live/fresh-source.ts';
import { LiveSource } from '../../src/cluster/live/live-source.ts';
import { otherKind } from '../../src/cluster/objects/other.ts';
import { settle } from '../../src/cluster/snapshot.ts';
import { kubeconfigVia, refusal, startProxy } from '../support/faults/proxy.ts';

const Maps = { ...otherKind('', 'ConfigMap'), perNamespace: false };
const isOfMaps = ({ url }) => url.includes('/configmaps');
let cluster;
let spaces = 0;

beforeAll(async () => void (cluster = await startCluster(BARE)));
afterAll(() => cluster.stop());

/** A watching source behind a proxy, and a namespace for it to look at. */
async function watch(options = {}) {
  const space = `space-${++spaces}`;
  await cluster.client.apply(namespace(space));
  const proxy = await startProxy(cluster.server, { ca: cluster.ca });
  const writeKubeconfig = (token) =>
    cluster.workspace.write(`${space}.json`, kubeconfigVia({ test: proxy.url }, token));
  const api = new ClusterApi(
    accessFrom({ kubeconfig: writeKubeconfig(cluster.tokenFor('admin')) }),
  );
  const source = new LiveSource(api, { watch: true, ...options });
  onTestFinished(() => {
    source.stop();
    api.close();
    proxy.stop();
  });

  const view = (kind = Maps, from = source) =>
    settle(from, (snapshot) => ({
      names: snapshot
        .list(kind, space)
        .map(({ metadata }) => metadata.name)
        .sort()
        .join(),
      complete: snapshot.sees(kind, space),
      blindSpots: Object.fromEntries(snapshot.blindSpots),
    }));
  const at = (name) => ref('v1', 'ConfigMap', `${space}/${name}`);
  return {
    space,
    proxy,
    source,
    view,
    writeKubeconfig,
    add: (name) => cluster.client.create(at(name)),
    remove: (name) => cluster.client.delete(at(name)),
    shows: (names, kind) => until(async () => (await view(kind)).names === names, { what: names }),
    lists: () => proxy.requests.filter((request) => isOfMaps(request) && !request.isWatch).length,
    watching: () => until(() => proxy.watching().some((url) => isOfMaps({ url }))),
  };
}

it('follows changes through a reset, a silent stall and an expired watch, listing again only for the last', async () => {
  const { proxy, add, remove, shows, lists, watching } = await watch({ silenceMs: 2500 });
  await add('a');
  await shows('a');
  await watching();
  proxy.stallWatches(isOfMaps);
  await add('b');
  await shows('a,b');
  expect(lists()).toBe(1);

  proxy.resetWatches(isOfMaps);
  await add('c');
  await shows('a,b,c');

  await watching();
  const before = lists();
  proxy.stallWatches(isOfMaps);
  await remove('a');
  proxy.expireWatches(isOfMaps);
  await shows('b,c');
  expect(lists()).toBeGreaterThan(before);
});

it('catches up with a stalled watch when asked to confirm, or admits that it cannot', async () => {
  const { proxy, source, add, view, lists, watching } = await watch();
  await view();
  await watching();
  proxy.stallWatches();
  await add('a');
  let since = Date.now();
  expect((await view()).names).toBe('');
  await source.confirm(since);
  expect(await view()).toMatchObject({ names: 'a', complete: true });
  expect(lists()).toBe(1);

  await watching();
  proxy.rules.add(isOfMaps, { before: () => refusal(503) });
  since = Date.now();
  await view();
  await source.confirm(since);
  expect(await view()).toMatchObject({ names: '', complete: false });
});

it('takes in the whole backlog of a stalled watch that was busy a moment ago', async () => {
  const { proxy, source, add, view, shows, watching } = await watch();
  await view();
  await watching();
  await add('first');
  await shows('first');
  proxy.stallWatches();
  const missed = Array.from({ length: 200 }, (_, at) => `missed-${at}`);
  await Promise.all(missed.map(add));

  const since = Date.now();
  await view();
  await source.confirm(since);
  expect((await view()).names).toBe(['first', ...missed].sort().join());
});

it('admits that it cannot see when every slow listing expires before its end', async () => {
  const { proxy, source, view, watching } = await watch();
  await view();
  await watching();
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const expireSlowly = () => (vi.setSystemTime(Date.now() + 20_000), refusal(410));
  const isListing = (request) => isOfMaps(request) && !request.isWatch;
  const relisted = proxy.rules.once(isListing, 'before');
  proxy.rules.add(isListing, { before: expireSlowly });
  proxy.expireWatches(isOfMaps);
  await relisted;

  const since = Date.now();
  await view();
  await source.confirm(since);
  expect(await view()).toMatchObject({ complete: false });
});

it.each([
  ['forbidden', 403, /forbidden/],
  ['throttled for long', 429, /cannot be read/],
  ['behind rejected credentials', 401, /rejected the credentials/],
])('shows nothing of a kind that is %s, says so, and recovers', async (_, status, why) => {
  const { proxy, add, view, shows, watching } = await watch();
  await add('a');
  await shows('a');
  await watching();
  const lift = proxy.rules.add(isOfMaps, {
    before: () => refusal(status, { 'retry-after': '0.1' }),
  });
  proxy.resetWatches();

  const blind = await until(async () => !(await view()).complete && view());
  expect(blind.names).toBe('');
  expect(Object.values(blind.blindSpots).join()).toMatch(why);
  lift();
  await shows('a');
  expect((await view()).blindSpots).toEqual({});
});

it('waits out brief throttling, and takes up a rotated token', async () => {
  const { proxy, add, view, shows, writeKubeconfig, watching } = await watch();
  await add('a');
  proxy.rules.add(isOfMaps, { before: () => refusal(429, { 'retry-after': '0.1' }) }, 3);
  expect(await view()).toEqual({ names: 'a', complete: true, blindSpots: {} });

  await watching();
  writeKubeconfig(cluster.tokenFor('sandbox'));
  proxy.rules.add(({ headers }) => headers.authorization.includes('admin-'), {
    before: () => refusal(401),
  });
  proxy.resetWatches();
  await add('b');
  await shows('a,b');
});

it('picks up a kind that is installed later, and does not take its sudden absence for emptiness', async () => {
  const { proxy, space, view, shows } = await watch();
  const Widgets = otherKind('example.com', 'Widget');
  expect(await view(Widgets)).toEqual({ names: '', complete: true, blindSpots: {} });
  await cluster.installCrds([smallCrd('example.com', 'Widget')]);
  await cluster.client.create(ref('example.com/v1', 'Widget', `${space}/w`));
  await shows('w', Widgets);

  // So answers an API server that has not loaded its CRDs yet.
  await until(() => proxy.watching().some((url) => url.includes('/widgets')));
  const lift = proxy.rules.add(({ url }) => url.includes('/apis/example.com'), {
    before: () => refusal(404),
  });
  proxy.resetWatches(({ url }) => url.includes('/widgets'));
  await until(async () =>
    Object.values((await view(Widgets)).blindSpots)
      .join()
      .includes('stopped serving'),
  );
  lift();
  await shows('w', Widgets);
});

it('is blind while the API server is down, and current after its restart', async () => {
  const { add, remove, view, shows } = await watch();
  await add('a');
  await shows('a');
  await cluster.restartApiServer(() => until(async () => UNREACHABLE in (await view()).blindSpots));
  await until(() => add('b'));
  await remove('a');
  await shows('b');
});

describe('a large kind', () => {
  const names = Array.from({ length: 2100 }, (_, at) => `m${at}`);
  const large = 'large';

  beforeAll(async () => {
    await cluster.client.apply(namespace(large));
    const add = (name) => cluster.client.create(ref('v1', 'ConfigMap', `${large}/${name}`));
    for (let at = 0; at < names.length; at += 50)
      await Promise.all(names.slice(at, at + 50).map(add));
  });

  it('is paged, from the start again when a page has expired', async () => {
    const { proxy, source } = await watch();
    proxy.rules.add(({ url }) => url.includes('continue='), { before: () => refusal(410) }, 1);
    const listed = await settle(source, (snapshot) => snapshot.list(Maps, large));
    expect(listed.map(({ metadata }) => metadata.name)).toEqual(names.toSorted());
  });

  it('is not taken from a stalled watch before a write', async () => {
    const { proxy, source, add, view, watching } = await watch();
    await view();
    await watching();
    proxy.stallWatches();
    await add('unseen');
    expect((await view(Maps, await freshSource(source, []))).names).toBe('unseen');
  });

  it('is not taken from a watch that is alive but behind', async () => {
    const { proxy, source, add, view, watching } = await watch();
    await view();
    await watching();
    proxy.slowWatches(isOfMaps, 100);
    await Promise.all(names.slice(0, 300).map(add));
    await add('unseen');
    await until(async () => (await view()).names);
    expect((await view(Maps, await freshSource(source, []))).names).toContain('unseen');
  });
});
