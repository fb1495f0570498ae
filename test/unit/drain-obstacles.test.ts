import { describe, expect, it } from 'vitest';
import { deployment, object, service, warning, webhook } from '../support/deletions.ts';
import { ago, findingIn, findingsIn, offerIn } from '../support/diagnose.ts';
import {
  app,
  budget,
  condition,
  cordoned,
  karpenterNode,
  node,
  ownedBy,
  pod,
  singleton,
  spentFor,
  twoNodes,
} from '../support/drains.ts';
import {
  degraded,
  DEGRADED,
  DRAINING,
  failing,
  inPool,
  machineConfigFails,
  pool,
  taking,
  updating,
  UPDATING,
  version,
  working,
} from '../support/openshift.ts';

describe('a budget over pods that an operator runs', () => {
  const run = (kind, apiVersion) => [
    twoNodes(),
    pod('db', 'a', { labels: { app: 'db' }, ownerReferences: ownedBy(kind, 'db', apiVersion) }),
    budget('db', { minAvailable: 1 }),
  ];

  it('is never opened, though the budget itself has no owner', () => {
    const finding = findingIn(run('InstanceManager', 'longhorn.io/v1beta2'));

    expect(finding.why).toContain('InstanceManager db manages it');
    expect(offerIn(finding, 'open-budget').refused).toMatch(/InstanceManager db/);
  });

  it('may be opened where the operator only keeps replicas', () => {
    const finding = findingIn(run('CloneSet', 'apps.kruise.io/v1alpha1'));

    expect(offerIn(finding, 'open-budget').plan).toBeDefined();
  });

  it("follows a closed budget to the member that is down, and not to the operator's other pods", () => {
    const metadata = { ownerReferences: ownedBy('CephCluster', 'store', 'ceph.rook.io/v1') };
    const member = (name, place, role) =>
      app(name, [place], { metadata, pods: { spec: { containers: [{ name: role }] } } });
    const closed = [
      twoNodes(),
      member('osd-1', 'a', 'osd'),
      budget('osd-1', { maxUnavailable: 0 }, metadata),
    ];
    const down = ['b', { state: 'crashing' }];

    expect(findingIn([closed, member('osd-2', down, 'osd')]).why).toMatch(
      /pod osd-2-0 is down.*crashing/,
    );
    expect(findingIn([closed, member('exporter', down, 'metrics')]).cause).toBe(
      'budget-kept-closed',
    );
  });

  it("quotes the operator's reason", () => {
    const conditions = [condition('LiveMigratable', 'False', 600, { message: 'disk not shared' })];
    const vm = object('kubevirt.io/v1', 'VirtualMachineInstance', 'shop/db', {
      status: { conditions },
    });

    expect(findingIn([run(vm.kind, vm.apiVersion), vm]).why).toContain('disk not shared');
  });
});

describe('budgets', () => {
  it('names a second budget in the way', () => {
    const other = [app('zoo', ['a']), budget('zoo', { maxUnavailable: 0 })];

    expect(findingIn([twoNodes(), singleton(), other]).why).toMatch(/shop\/zoo-pdb.*shop\/web-pdb/);
  });

  it('says when one selects only the primary, and offers no change to it', () => {
    const primary = { labels: { role: 'primary' } };
    const finding = findingIn([
      twoNodes(),
      app('db', [['a', primary], 'b'], { kind: 'StatefulSet' }),
      budget('db', { minAvailable: 1, selector: { matchLabels: primary.labels } }),
    ]);

    expect(finding.why).toContain('matches only db-0, not db-1');
    expect(finding.remedies.map(({ id }) => id)).toEqual(['abandon-drain']);
  });

  it('calls one stale that was never recounted after an eviction', () => {
    const web = [
      app('web', ['a', 'b', 'b']),
      budget('web', { maxUnavailable: 1 }, spentFor(60, { currentHealthy: 3 })),
    ];

    expect(findingIn([twoNodes(), web]).why).toContain(
      'it allows no eviction, but 3 pods are Ready',
    );
  });

  it('names the finished Job pod that makes one uncomputable', () => {
    const stray = pod('migrate-x', 'b', {
      labels: { app: 'web' },
      ownerReferences: ownedBy('Job', 'migrate', 'batch/v1'),
      status: { phase: 'Succeeded' },
    });
    const web = [app('web', ['a', 'b']), budget('web', { maxUnavailable: 1 })];

    expect(findingIn([twoNodes(), web, stray]).why).toContain('pod migrate-x of Job migrate');
  });

  it('says when a healthy sibling would not be enough', () => {
    const web = app('web', ['a', ['b', { state: 'unready' }]]);
    const { why } = findingIn([twoNodes(), web, budget('web', { minAvailable: 2 })]);

    expect(why).toContain('even with every replica healthy');
  });
});

describe('a drain that no budget blocks', () => {
  const [leaving] = karpenterNode('a');
  const services = [service('default/kubernetes'), service('shop/web')];
  const deadHook = (resources) =>
    webhook([], { rules: [{ operations: ['CREATE'], apiGroups: [''], resources }] });

  it('is blocked by a dead webhook on evictions, and by no other', () => {
    const cluster = [twoNodes(), services, app('web', ['a'])];

    expect(findingIn([cluster, deadHook(['pods/eviction'])]).cause).toBe('webhook-down');
    expect(findingsIn([cluster, deadHook(['*'])])).toEqual([]);
  });

  it("quotes the drainer's last error", () => {
    const said = warning(leaving, 'FailedDraining', 'denied by policy');

    expect(findingIn([leaving, app('web', ['a']), said]).why).toContain('denied by policy');
  });

  it('waits for a Karpenter that is scaled to 0', () => {
    const finding = findingIn([leaving, app('web', ['a']), deployment('ops/karpenter', 0)]);

    expect(finding.why).toContain('karpenter in ops, is scaled to 0');
  });

  it('leaves an empty node without a NodeClaim held by its finalizer', () => {
    const finding = findingIn([leaving, node('b'), app('web', ['b'])]);

    expect(finding.why).toContain('karpenter.sh/termination');
    expect(offerIn(finding, 'remove-finalizer').refused).toMatch(/running and billed/);
  });

  it('waits for a finished pod that a finalizer holds', () => {
    const finished = pod('build', 'a', {
      status: { phase: 'Succeeded' },
      deletionTimestamp: ago(110),
      deletionGracePeriodSeconds: 0,
      finalizers: ['ci.example.com/report'],
    });
    const finding = findingIn([twoNodes(), finished]);

    expect(finding.title).toBe('The drain of a is blocked');
    expect(finding.why).toMatch(/budget would do nothing.*ci.example.com\/report/);
  });
});

describe("Rancher's upgrade pod", () => {
  const upgrade = pod('apply-plan', 'a', {
    labels: { 'upgrade.cattle.io/node': 'a' },
    state: 'pending',
    age: 120,
    spec: { initContainers: [{ name: 'drain' }] },
    status: { initContainerStatuses: [{ name: 'drain', state: { running: {} } }] },
  });

  it('is part of the drain that it runs', () => {
    const finding = findingIn([twoNodes(), singleton(), upgrade]);

    expect(finding.title).toBe('The drain of a is blocked');
    expect(finding.stuck).toContain('Pod/shop/apply-plan');
  });

  it('is silent while the pods use their grace period', () => {
    const stopping = pod('slow', 'a', { deletionTimestamp: ago(-30) });

    expect(findingsIn([twoNodes(), stopping, upgrade])).toEqual([]);
  });
});

describe('an OpenShift upgrade', () => {
  const [stalled, operator] = machineConfigFails;
  const blocked = [cordoned('a', taking('master', DRAINING)), node('b'), singleton()];

  it.each([
    ['operators', [stalled, pool('master', DEGRADED)]],
    ['pools', [stalled, operator]],
  ])('is one incident with its drain when %s cannot be read', (_, objects) => {
    const finding = findingIn([objects, blocked]);

    expect(finding.title).toBe('The upgrade to 4.17.2 is stuck');
    expect(finding.cause).toBe('budget-single-replica');
  });

  it('is one incident when the same file has drifted in two pools', () => {
    const reason = 'unexpected on-disk state: content mismatch for file "/etc/chrony.conf"';
    const drifted = (name, role) => node(name, inPool(role, { state: 'Degraded', reason }));
    const { why } = findingIn([
      machineConfigFails,
      [pool('master', DEGRADED), drifted('a', 'master'), drifted('b', 'master')],
      [pool('worker', DEGRADED), drifted('c', 'worker')],
    ]);

    expect(why).toMatch(/waits for a and b.*\/etc\/chrony.conf/);
  });

  it('names the webhook that refuses one of its objects', () => {
    const message = 'Could not update namespace "x": failed calling webhook "gate.io": timeout';

    expect(findingIn([failing(message, 'UpdatePayloadFailed')]).cause).toBe('webhook-unanswered');
  });

  const poolWaits = [machineConfigFails, pool('master', UPDATING)];
  it.each([
    ['machine-config-daemon-x', [poolWaits, node('a', taking('master'))]],
    ['machine-config-controller-x', [poolWaits, node('a', inPool('master'))]],
    ['machine-config-controller-y', [poolWaits, cordoned('a', taking('master', DRAINING))]],
    ['cluster-version-operator-x', [working('etcd'), node('a')]],
  ])('is followed to its own pod %s', (name, objects) => {
    const namespace = name.startsWith('machine')
      ? 'openshift-machine-config-operator'
      : 'openshift-cluster-version';
    const finding = findingIn([objects, pod(name, 'a', { namespace, state: 'crashing' })]);

    expect(finding.title).toBe('The upgrade to 4.17.2 is stuck');
    expect(finding.why).toMatch(new RegExp(`${name} is down.*CrashLoopBackOff`));
  });

  it('is followed to the pod that cannot download its release', () => {
    const rejected = condition('ReleaseAccepted', 'False', 60, { reason: 'RetrievePayload' });
    const download = pod('version-4.17.2-x', 'a', {
      namespace: 'openshift-cluster-version',
      state: 'crashing',
    });
    const { why } = findingIn([version([rejected], { state: 'Completed' }), node('a'), download]);

    expect(why).toMatch(/never accepted.*version-4.17.2-x is down/);
  });

  it('keeps the end of a long message', () => {
    const message = `${'waiting for something: '.repeat(30)}certificate has expired`;
    const fails = failing('Cluster operator console is degraded');

    expect(findingIn([fails, degraded('console', message)]).why).toMatch(/has expired$/);
  });

  it("is silent while a DaemonSet's newest pod starts", () => {
    const starting = pod('agent-x', 'a', {
      namespace: 'openshift-network',
      ownerReferences: ownedBy('DaemonSet', 'agent'),
      state: 'pending',
      age: 1,
    });

    expect(findingsIn([working('network'), updating('network'), node('a'), starting])).toEqual([]);
  });
});
