import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CLI } from '../../sandbox/bot.ts';
import { loadCase } from '../support/diagnose.ts';
import { folderWith } from '../support/playbooks.ts';

const { objects, expected } = loadCase('recorded-openshift-upgrade-label');
const listOf = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

function diagnose(args, input = listOf(objects)) {
  const env = { KUBECONFIG: '/nonexistent/kubeconfig' };
  return spawnSync(process.execPath, [CLI, 'diagnose', ...args], { input, env, encoding: 'utf8' });
}
const report = (args, input) => JSON.parse(diagnose(['-', '-o', 'json', ...args], input).stdout);

it('prints the cause, the steps and the fix, and exits 1', () => {
  const { status, stdout } = diagnose(['-', '--now', expected.now]);
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /CRITICAL The upgrade to 4.19.13 is stuck[^]*oc label node[^]*Fix \(low risk\)[^]*1 incident\./,
  );
});

it('gives the documented JSON', () => {
  const [incident] = report(['--now', expected.now]).incidents;
  expect(Object.keys(incident)).toEqual(
    expect.arrayContaining([
      'id',
      'cluster',
      'playbook',
      'cause',
      'severity',
      'since',
      'title',
      'why',
      'stuck',
      'chain',
      'steps',
    ]),
  );
  expect(incident.remedies).toMatchObject([{ id: 'label-masters', risk: 'low', refused: null }]);
});

it("takes the present from a Ready node's heartbeat, and counts what is not overdue by then", () => {
  expect(report([])).toMatchObject({
    incidents: [],
    waiting: 2,
    now: '2027-01-02T10:09:04.000Z',
    nowFrom: 'heartbeat',
  });
  expect(diagnose(['-']).status).toBe(0);
  expect(report(['--now', '2027-01-02T10:09:30Z', '--stuck-after', '10s']).incidents).toHaveLength(
    1,
  );
});

it('has a blind spot, and blames no label, when the dump has no Nodes', () => {
  const { incidents, blindSpots } = report(
    ['--now', expected.now],
    listOf(objects.filter(({ kind }) => kind !== 'Node')),
  );
  expect(blindSpots.join()).toMatch(/no Node objects/);
  expect(incidents.map(({ cause }) => cause)).not.toContain('masters-lack-control-plane-label');
});

describe('what a dump lacks', () => {
  const object = (kind, name, { metadata, ...rest } = {}) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name, creationTimestamp: '2027-01-01T00:00:00Z', ...metadata },
    ...rest,
  });
  const podOn = (nodeName, metadata = {}) =>
    object('Pod', `on-${nodeName}`, {
      metadata: { namespace: 'shop', ...metadata },
      spec: { nodeName, containers: [{ name: 'app' }] },
      status: { phase: 'Running' },
    });
  const reportOf = (items, ...args) => report(['--now', expected.now, ...args], listOf(items));

  it('is told in two lines: the most telling kind, and the command for all', () => {
    expect(reportOf([podOn('a')]).blindSpots).toEqual([
      expect.stringMatching(/^The dump has no Node objects, which hides why a pod fits no node/),
      expect.stringMatching(/kubectl get Node,Namespace,\S*PersistentVolumeClaim\S* -A -o json$/),
    ]);
  });

  it("includes an add-on's kinds only where its nodes show that it runs", () => {
    const linesWith = (labels) =>
      reportOf([podOn('a'), object('Node', 'a', { metadata: { labels } })]).blindSpots.join();
    expect(linesWith({})).not.toMatch(/NodePool/);
    expect(linesWith({ 'karpenter.sh/nodepool': 'batch' })).toMatch(
      /no NodePool objects.*NodeClaim\.karpenter\.sh/,
    );
  });

  it('is not taken for deleted when it is some of the nodes', () => {
    const few = [object('Node', 'a'), podOn('b', { deletionTimestamp: '2027-01-01T01:00:00Z' })];
    expect(reportOf(few).incidents[0].why).toMatch(/no longer exists/);

    const { incidents, blindSpots } = reportOf([...few, podOn('c'), podOn('d')]);
    expect(incidents[0].why).not.toMatch(/no longer exists/);
    expect(blindSpots[0]).toMatch(/lacks Nodes that its pods run on \(c and d\)/);
  });

  it('shows in the namespaces that were read, and in a misspelt one', () => {
    const items = [podOn('a'), object('Namespace', 'shop')];
    expect(diagnose(['-'], listOf(items)).stdout).toContain('and 1 pod in shop.');
    expect(reportOf(items, '-n', 'shpo').blindSpots[0]).toBe(
      'No namespace shpo was found. Did you mean shop?',
    );
    expect(reportOf(items, '-n', 'shop').blindSpots.join()).not.toMatch(/No namespace/);
  });
});

it('leaves out a malformed object, and says so', () => {
  const broken = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'odd', namespace: 'x' },
    spec: { containers: 7 },
  };
  const { incidents, blindSpots } = report(['--now', expected.now], listOf([broken, ...objects]));
  expect(incidents).toHaveLength(1);
  expect(blindSpots.join()).toMatch(/malformed Pod.*x\/odd/);
});

it('keeps to a namespace, and follows the configuration', () => {
  const config = join(
    folderWith({ 'c.yaml': { playbooks: { 'openshift-upgrade': { enabled: false } } } }),
    'c.yaml',
  );
  const count = (...args) => report(['--now', expected.now, ...args]).incidents.length;
  expect([
    count('-n', 'shop'),
    count('-n', 'openshift-machine-config-operator'),
    count('--config', config),
  ]).toEqual([0, 1, 0]);
});

it.each([
  [
    ['-'],
    'NAME   READY   STATUS    RESTARTS   AGE\nweb    0/1     Pending   0          3h\n',
    /kubectl get .*-o (yaml|json)/,
  ],
  [['-', '--now', 'yesterday'], '', /time with its zone/],
  [['-', '--stuck-after', '5'], '', /with its unit/],
  [['missing.yaml'], '', /missing.yaml/],
  [[], '', /Cannot read the kubeconfig/],
  [['--kubeconfig', '/nonexistent/other'], '', /kubeconfig.*nonexistent\/other/],
])('exits 2 with the cause for %j', (args, input, message) => {
  const { status, stderr } = diagnose(args, input);
  expect(status).toBe(2);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
