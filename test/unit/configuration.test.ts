import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { fleetOf, ownAmong } from '../../src/cli/fleet.ts';
import { listenFrom } from '../../src/config/environment.ts';
import { loadSettings } from '../../src/config/load.ts';

const folder = mkdtempSync(join(tmpdir(), 'unstick-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

function load(text, environment = {}, flags = {}) {
  const config = join(folder, 'unstick.yaml');
  writeFileSync(config, text);
  return loadSettings({ config, ...flags }, environment);
}

it('lets flags win over the environment, and the environment over the file', () => {
  const settings = load(
    'channel: C1\napprovers: [U1]\nevery: 1m\n',
    { UNSTICK_APPROVERS: '"U2, S3"\n' },
    { every: 5000 },
  );
  expect(settings).toMatchObject({
    every: 5000,
    routes: { fallback: { channel: 'C1', approvers: ['U2', 'S3'] } },
  });
});

it('gives a route what it leaves out from the top level', () => {
  const { routes } = load(
    'channel: C1\napprovers: U1\nroutes:\n  - name: shop\n    match: { namespace: shop }\n    channel: C2\n',
  );
  expect(routes.all[0]).toMatchObject({ channel: 'C2', approvers: ['U1'] });
});

it.each([
  [
    'channel: C1\naprovers: [U1]\n',
    /unstick.yaml:2: aprovers is not a known setting. Did you mean approvers\?/,
  ],
  ['every: 15\n', /:1: every must be a duration with its unit/],
  ['approvers:\n  - U1\n  - "@on-call"\n', /:3: approvers\[1\] must be a Slack user ID/],
  ['every: 1m\nchannel: #alerts\n', /:2: channel .*quotes/],
  ['clusters:\n  - name: a\n  - name: a\n', /:3: clusters\[1\].name is used twice/],
  ['routes:\n  - name: shop\n', /:2: routes\[0\].match is missing/],
  [
    'routes:\n  - name: a\n    match: { severity: urgent }\n',
    /:3: .* one of: critical, warning, info/,
  ],
  [
    'remedies:\n  disabled: [open-budgt]\n',
    /:2: remedies.disabled names no remedy.*Did you mean open-budget/,
  ],
  ['playbooks:\n  blocked-dran: { for: 1h }\n', /:2: .*Did you mean blocked-drain/],
  [
    'clusters: [{ name: prod }]\nroutes:\n  - name: a\n    match: { cluster: prd }\n',
    /:4: .*Did you mean prod/,
  ],
  ['links:\n  - title: a\n    url: https://a/{{ clustr }}\n', /:3: .*Did you mean cluster/],
  ['every: 15\nchannel: 7\n', /:1: every.*\n.*:2: channel/],
  ['', /is empty/],
  ['routes:\n  - name: a\n    match:\n      labels:\n        version: 1.10\n', /:5: .* in quotes/],
  ['routes:\n  - name: a\n    match:\n      labels:\n        team:\n', /:5: .* is empty/],
  ['channel: [\n', /not valid YAML/],
])('names the line and the fix for %j', (text, message) => {
  expect(() => load(text)).toThrow(message);
});

it("finds the files that it names from its own folder, or from the user's home", () => {
  const { clusters, redis } = load(
    'clusters: [{ name: a, kubeconfig: kube/a }, { name: b, kubeconfig: ~/b }]\nredis: { caFile: /ca }',
  );
  expect([...clusters.map(({ kubeconfig }) => kubeconfig), redis.caFile]).toEqual([
    join(folder, 'kube/a'),
    join(homedir(), 'b'),
    '/ca',
  ]);
});

it('refuses to work on two clusters that would both be the current context', async () => {
  const settings = load('clusters: [{ name: a }, { name: b }, { name: c, context: c }]');
  const members = await fleetOf(settings, {});
  expect(() => ownAmong(members, undefined, settings)).toThrow(/a and b have no kubeconfig/);
  expect(ownAmong(members, ['b', 'c'], settings).map(({ name }) => name)).toEqual(['b', 'c']);
});

it('names a faulty variable', () => {
  expect(() => load('# Nothing yet.\n', { UNSTICK_APPROVERS: '@on-call' })).toThrow(
    /^UNSTICK_APPROVERS must be a Slack user ID/,
  );
  expect(() => listenFrom({ UNSTICK_LISTEN: '9464' })).toThrow(/host:port/);
  expect(listenFrom({})).toMatchObject({ host: '127.0.0.1' });
});
