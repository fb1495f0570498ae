import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { node } from '../../sandbox/cluster/builders.ts';
import { selfSigned } from '../../sandbox/programs/self-signed.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { DAY } from '../../src/text/duration.ts';
import { snapshotOf } from '../support/diagnose.ts';
import { version } from '../support/openshift.ts';
import {
  apart,
  app,
  asStored,
  budget,
  nodes,
  preflightIn,
  preflightOn,
  running,
  titles,
  WHOLE,
} from '../support/preflight.ts';

const NO_POOLS = {
  apiVersion: 'machineconfiguration.openshift.io/v1',
  kind: 'MachineConfigPoolList',
};
const upgrade = (...objects) => preflightIn([NO_POOLS, objects], 'upgrade');
const object = (apiVersion, kind, name, fields = {}, namespace = 'fleet') => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name, namespace, ...fields.metadata },
});

describe('the drains', () => {
  it('tells of one budget once, with every node that it holds', () => {
    const report = upgrade(nodes(4), app('web', ['n1', 'n3']), budget('web', { minAvailable: 2 }));
    expect(report.problems).toMatchObject([{ cause: 'budget-needs-all', nodes: ['n1', 'n3'] }]);
    expect(report.summary).toBe('1 blocker · 2 pods to evict from 4 nodes, one node at a time');
  });

  it("names only a node's own pods as held there", () => {
    const web = [
      app('web', ['n1', 'n1', 'n2', 'n2'], { cpu: '2' }),
      budget('web', { maxUnavailable: 1 }),
    ];
    expect(upgrade(nodes(2), web).problems[0].why).toMatch(/holds web-1 on n1 /);
  });

  it('carries nothing over from one drain to the next', () => {
    const apps = ['n1', 'n2', 'n3'].map((on) => app(`on-${on}`, [on], { cpu: '3' }));
    expect(upgrade(nodes(4), apps).problems).toEqual([]);
  });

  it('accepts replicas that keep apart running one short, but not an outage or a lack of room', () => {
    expect(
      upgrade(
        nodes(3),
        app('api', ['n1', 'n2', 'n3'], { spec: apart('api') }),
        budget('api', { maxUnavailable: 1 }),
      ).verdict,
    ).toBe('clear');
    expect(upgrade(nodes(1), app('api', ['n1'])).verdict).toBe('risky');
    expect(upgrade(nodes(2), app('api', ['n1', 'n2'], { cpu: '3' })).verdict).toBe('risky');
  });

  it("is not alarmed by OpenShift's guard pods, nor drains its single node", () => {
    const guards = ['n1', 'n2', 'n3'].map((on) =>
      running(`openshift-etcd/guard-${on}`, on, { labels: { app: 'guard' } }),
    );
    expect(
      upgrade(nodes(3), guards, budget('guard', { minAvailable: 2 }, 'openshift-etcd')).verdict,
    ).toBe('clear');
    expect(upgrade(nodes(1), app('api', ['n1']), version([])).problems).toEqual([]);
  });

  it("follows Cluster API's drain labels", () => {
    const machines = nodes(2, { annotations: { 'cluster.x-k8s.io/machine': 'm' } });
    const labelled = (rule) => [app('db', ['n1'], { labels: { 'cluster.x-k8s.io/drain': rule } })];
    expect(upgrade(machines, labelled('skip'), budget('db', { minAvailable: 1 })).verdict).toBe(
      'clear',
    );
    expect(upgrade(machines, labelled('wait-completed')).problems).toMatchObject([
      { severity: 'critical', cause: 'drain-waits-for-completion' },
    ]);
  });
});

describe('OpenShift', () => {
  const master = (name, labels = {}) =>
    node(name, { labels: { 'node-role.kubernetes.io/master': '', ...labels } });
  const to = (wanted) => version([], { state: 'Completed', desiredUpdate: { version: wanted } });

  it('flags masters without the control-plane label, as a blocker for the releases that need it', () => {
    const old = [master('m1'), master('m2')];
    const [problem] = upgrade(old, to('4.19.12')).problems;
    expect(problem).toMatchObject({ severity: 'critical', nodes: ['m1', 'm2'] });
    expect(problem.steps[0].command).toMatch(/^oc label node/);
    expect(upgrade(old, to('4.18.9')).verdict).toBe('risky');
    expect(
      upgrade(master('m1', { 'node-role.kubernetes.io/control-plane': '' }), to('4.19.12')).verdict,
    ).toBe('clear');
  });

  it('does not clear a dump that lacks the pools', () => {
    expect(preflightIn([nodes(2), to('4.18.9')], 'upgrade')).toMatchObject({
      verdict: 'unknown',
      blindSpots: [expect.stringContaining('no MachineConfigPool objects')],
    });
  });

  it("flags cordoned nodes that use up a pool's maxUnavailable", () => {
    const workers = [node('w1', { spec: { unschedulable: true } }), node('w2'), node('w3')];
    const pool = (maxUnavailable) =>
      object(
        'machineconfiguration.openshift.io/v1',
        'MachineConfigPool',
        'worker',
        { spec: { nodeSelector: {}, maxUnavailable } },
        null,
      );
    expect(upgrade(workers, pool()).problems).toMatchObject([
      { severity: 'critical', nodes: ['w1'] },
    ]);
    expect(upgrade(workers, pool(2)).verdict).toBe('risky');
  });

  it('flags a paused pool that has nodes, and a degraded one', () => {
    const pool = (name, spec, status) =>
      object(
        'machineconfiguration.openshift.io/v1',
        'MachineConfigPool',
        name,
        { spec, status },
        null,
      );
    const failed = { type: 'RenderDegraded', status: 'True', message: 'bad unit' };
    const report = upgrade(
      nodes(2),
      pool('worker', { paused: true }, { machineCount: 2, updatedMachineCount: 2 }),
      pool('empty', { paused: true }, { machineCount: 0 }),
      pool('infra', {}, { conditions: [failed] }),
    );
    expect(titles(report)).toEqual([
      'critical: MachineConfigPool infra is degraded',
      'critical: MachineConfigPool worker is paused',
    ]);
    expect(report.problems[0].why).toMatch(/bad unit/);
  });
});

describe('Cluster API', () => {
  const capi = (kind, name, spec = {}, metadata = {}) =>
    object('cluster.x-k8s.io/v1beta1', kind, name, {
      spec: { clusterName: 'prod', ...spec },
      metadata,
    });
  const pool = (ipAddresses) =>
    object('ipam.cluster.x-k8s.io/v1alpha2', 'InClusterIPPool', 'vlan', {
      spec: { addresses: ['10.0.0.10-10.0.0.14'] },
      status: { ipAddresses },
    });

  it('flags each pause once', () => {
    const annotated = capi(
      'MachineDeployment',
      'md-0',
      {},
      { annotations: { 'cluster.x-k8s.io/paused': '' } },
    );
    expect(
      titles(
        upgrade(
          nodes(1),
          capi('Cluster', 'prod', { paused: true }),
          capi('MachineDeployment', 'md-0'),
        ),
      ),
    ).toEqual(['critical: Cluster fleet/prod is paused']);
    expect(
      upgrade(
        nodes(1),
        capi('Cluster', 'prod'),
        annotated,
        capi('MachineDeployment', 'md-1', { paused: true }),
      ).problems,
    ).toMatchObject([{ cause: 'reconciliation-paused' }, { cause: 'rollout-paused' }]);
  });

  it('flags an IP pool with no address for a surge Machine, and does not clear one that counts nothing', () => {
    expect(upgrade(nodes(1), pool({ total: 5, used: 5, free: 0 })).problems[0].why).toMatch(
      /^All 5 addresses of IP pool vlan are in use.*for ever\.$/,
    );
    expect(upgrade(nodes(1), pool({ total: 5, used: 4, free: 1 })).verdict).toBe('clear');
    expect(upgrade(nodes(1), pool(undefined)).verdict).toBe('unknown');
  });

  it('does not clear a dump that has claims but not their pool', () => {
    const claim = object('ipam.cluster.x-k8s.io/v1beta1', 'IPAddressClaim', 'c', {
      spec: { poolRef: { kind: 'InClusterIPPool', name: 'vlan' } },
    });
    expect(upgrade(nodes(1), claim).verdict).toBe('unknown');
  });

  describe('a registry CA', () => {
    let workspace, short, long;
    beforeAll(async () => {
      workspace = new Workspace('preflight');
      const pem = async (name, days) =>
        readFileSync((await selfSigned(workspace, name, { days })).cert, 'utf8');
      [short, long] = await Promise.all([pem('old', 100), pem('new', 1000)]);
    });
    afterAll(() => workspace.close());

    function after(days, content) {
      const files = [{ path: '/etc/containerd/harbor.crt', content }];
      const objects = [
        capi('Cluster', 'prod'),
        capi('MachineDeployment', 'md-0', {
          template: {
            spec: { bootstrap: { configRef: { kind: 'KubeadmConfigTemplate', name: 'boot' } } },
          },
        }),
        object('bootstrap.cluster.x-k8s.io/v1beta1', 'KubeadmConfigTemplate', 'boot', {
          spec: { template: { spec: { files } } },
        }),
      ];
      return preflightOn(
        snapshotOf(asStored([WHOLE, nodes(1), objects]), Date.now() + days * DAY),
        'upgrade',
      );
    }

    it('is a warning in its last 30 days, and then a blocker', () => {
      expect([60, 80, 101].map((days) => after(days, short).verdict)).toEqual([
        'clear',
        'risky',
        'blocked',
      ]);
      expect(after(80, short).problems[0].why).toMatch(
        /KubeadmConfigTemplate boot .*harbor\.crt \(CN=old\), which expires on/,
      );
    });

    it('is fine beside its successor', () => {
      expect(after(101, short + long).verdict).toBe('clear');
    });
  });
});
