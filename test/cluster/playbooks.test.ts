import { execFile } from 'node:child_process';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import {
  BARE,
  BOT_USER,
  namespace,
  smallCrd,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import { reportOn } from '../../src/assessment/report.ts';
import { LiveSource } from '../../src/cluster/live/live-source.ts';
import { settle } from '../../src/cluster/snapshot.ts';
import { typeOf } from '../../src/remedies/writes/registry.ts';
import { connect } from '../support/live.ts';
import { folderWith, libraryOf, playbook, STALE_LOCK } from '../support/playbooks.ts';

let cluster;
let bot;

const object = (apiVersion, kind, name, { labels, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', labels },
  ...rest,
});

beforeAll(async () => {
  cluster = await startCluster(BARE);
  const own = ['configmaps', 'widgets.example.com'];
  await cluster.grantBot({ alsoRead: own, alsoPatch: own });
  bot = connect(cluster.botKubeconfig);
  await cluster.client.apply(
    namespace('shop'),
    object('v1', 'ConfigMap', 'migration', { labels: { lock: 'held' }, data: { by: 'job-7' } }),
  );
});

afterAll(async () => {
  bot?.close();
  await cluster?.stop();
});

function unstick(...args) {
  const env = { ...process.env, KUBECONFIG: cluster.botKubeconfig };
  return new Promise((resolve) => {
    execFile(process.execPath, ['dist/cli/main.js', ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();

it('diagnoses with a folder of playbooks, live and from a dump', async () => {
  const playbooks = ['--playbooks', folderWith({ 'lock.yaml': STALE_LOCK }), '-o', 'json'];
  const early = await unstick('diagnose', ...playbooks);
  expect(JSON.parse(early.stdout)).toMatchObject({ incidents: [], waiting: 1, blindSpots: [] });

  const list = await cluster.client.request('GET', '/api/v1/configmaps');
  const dump = folderWith({ 'dump.json': JSON.stringify(list) });
  for (const source of [[], [dump]]) {
    const { code, stdout } = await unstick(
      'diagnose',
      ...source,
      ...playbooks,
      '--now',
      inAnHour(),
    );
    expect(code).toBe(1);
    expect(JSON.parse(stdout).incidents).toMatchObject([
      { playbook: 'stale-lock', why: 'Lock migration was never released.' },
    ]);
  }

  const requests = JSON.stringify(await cluster.audit.requests(BOT_USER));
  expect(requests).toContain('configmaps');
  expect(requests).not.toMatch(/cert-manager|fluxcd/);
});

it('lists, shows and validates playbooks, and does not call a cluster well while one is faulty', async () => {
  const good = folderWith({ 'lock.yml': STALE_LOCK });
  const bad = folderWith({ 'lock.yml': STALE_LOCK.replace('==', '=') });
  const failure = (pattern) => ({ code: 2, stderr: expect.stringMatching(pattern) });

  expect((await unstick('playbooks', 'list', '--playbooks', good)).stdout).toMatch(
    /^stale-lock +on +30 min +A migration lock/m,
  );
  expect((await unstick('playbooks', 'show', 'stale-lock', '--playbooks', good)).stdout).toContain(
    'Ask the team',
  );
  expect(await unstick('playbooks', 'show', 'unexplaned')).toMatchObject(
    failure(/Did you mean unexplained/),
  );
  const config = `${folderWith({ 'c.yaml': { playbooks: { unexplained: { enabled: false } } } })}/c.yaml`;
  expect((await unstick('playbooks', 'list', '--config', config)).stdout).toMatch(
    /^unexplained +off/m,
  );
  expect(await unstick('playbooks', 'validate', good)).toMatchObject({ code: 0 });
  expect(await unstick('playbooks', 'validate', bad)).toMatchObject(failure(/lock.yml:6/));
  expect(await unstick('diagnose', '--playbooks', bad)).toMatchObject(failure(/lock.yml:6/));
});

it('picks up a kind that is installed later, in its own version, and patches it well and back', async () => {
  const release = {
    id: 'resume-widget',
    title: 'Resume {{ name }}',
    risk: 'low',
    effect: 'It runs.',
    patch: { spec: { paused: null, tries: '{{ object.spec.tries + 1 }}' } },
  };
  const library = libraryOf(
    playbook(
      { apiVersion: 'example.com/v1beta1', when: 'object.spec.paused', for: 0 },
      { remedies: [release] },
    ),
  );
  const source = new LiveSource(bot.api, { watch: true });
  onTestFinished(() => source.stop());
  const report = () => settle(source, (snapshot) => reportOn(snapshot, { library }));
  expect(await report()).toMatchObject({ findings: [], blindSpots: [] });

  await cluster.installCrds([smallCrd('example.com', 'Widget', ['v1', 'v1beta1'])]);
  const widget = await cluster.client.create(
    object('example.com/v1', 'Widget', 'w', { spec: { paused: true, tries: 1 } }),
  );
  const offer = await until(async () =>
    (await report()).findings[0]?.remedies.find(({ plan }) => plan),
  );
  const [write] = offer.plan.writes;
  expect(write.target.apiVersion).toBe('example.com/v1beta1');

  await bot.apply(offer);
  expect((await cluster.client.get(widget)).spec).toEqual({ tries: 2 });
  await until(async () => (await report()).findings.length === 0);

  await typeOf(write).perform(typeOf(write).reverse(write), bot.api);
  expect((await cluster.client.get(widget)).spec).toEqual({ paused: true, tries: 1 });
});
