import { describe, expect, it } from 'vitest';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { withBudgetsRecounted } from '../../src/diagnosis/drains/budget.ts';
import { evictionOf } from '../../src/diagnosis/drains/eviction.ts';
import { ago, findingIn, findingsIn, snapshotOf } from '../support/diagnose.ts';
import { app, autoscaler, budget, condition, cordoned, karpenterNode, node, none, ownedBy, pod, PROTECTED, singleton, twoNodes } from '../support/drains.ts';

const drainsIn = (objects) => findingsIn(objects).filter(({ stuck }) => stuck.includes('Node/a'));
const noBudgets = none('policy/v1', 'PodDisruptionBudget');
const spentFor = (minutes, counts = {}) => ({
  status: {
    observedGeneration: 1,
    expectedPods: 3,
    desiredHealthy: 2,
    currentHealthy: 2,
    disruptionsAllowed: 0,
    conditions: [condition('DisruptionAllowed', 'False', minutes, { reason: 'InsufficientPods' })],
    ...counts,
  },
});

describe('drainers', () => {
  const mco = (key) => `machineconfiguration.openshift.io/${key}`;
  const machine = (apiVersion) => ({
    apiVersion,
    kind: 'Machine',
    metadata: { name: 'm', namespace: 'fleet', deletionTimestamp: ago(120) },
  });
  const kured = (lock) => ({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: 'kured', namespace: 'kube-system', annotations: { 'weave.works/kured-node-lock': lock } },
  });
  const scaleDown = { key: 'ToBeDeletedByClusterAutoscaler', value: String(Date.parse(ago(120)) / 1000), effect: 'NoSchedule' };
  const upgradeJob = pod('apply-plan', 'a', {
    labels: { 'upgrade.cattle.io/node': 'a' },
    state: 'pending',
    age: 2,
    status: { initContainerStatuses: [{ name: 'drain', state: { running: {} } }] },
  });
  const capi = { 'cluster.x-k8s.io/machine': 'm', 'cluster.x-k8s.io/cluster-namespace': 'fleet' };

  it.each([
    ['Karpenter', karpenterNode('a')],
    ['cluster-autoscaler', node('a', { spec: { taints: [scaleDown] } })],
    ['Cluster API', [cordoned('a', { annotations: capi }), machine('cluster.x-k8s.io/v1beta1')]],
    ["OpenShift's Machine API", [cordoned('a', { annotations: { 'machine.openshift.io/machine': 'fleet/m' } }), machine('machine.openshift.io/v1beta1')]],
    ["OpenShift's machine-config controller", cordoned('a', { annotations: { [mco('desiredDrain')]: 'drain-2', [mco('lastAppliedDrain')]: 'uncordon-1' } })],
    ["Rancher's upgrade controller", [cordoned('a'), upgradeJob]],
    ['kured', cordoned('a', { annotations: { 'weave.works/kured-reboot-in-progress': ago(120) } })],
    ['kured', [cordoned('a'), kured('{"nodeID":"a"}')]],
    ['kured', [cordoned('a'), kured('{"maxOwners":2,"locks":[{"nodeID":"a"}]}')]],
  ])('knows a drain by %s, even with evictable pods left', (drainer, draining) => {
    const [finding] = drainsIn([draining, node('b'), singleton(), app('free', ['a'])]);

    expect(finding.why).toContain(`${drainer} cannot evict web-0 from a.`);
    expect(finding.since).toBe(ago(120).replace('.000', ''));
  });

  it('takes a hand-written kured lock for no drain', () => {
    expect(findingsIn([twoNodes(), kured('paused by on-call'), singleton(), app('free', ['a'])])).toEqual([]);
  });

  it('passes over the pods that kubectl drain leaves', () => {
    const finding = findingIn([
      twoNodes(),
      singleton(),
      pod('agent', 'a', { ownerReferences: ownedBy('DaemonSet', 'agent') }),
      pod('static', 'a', { annotations: { 'kubernetes.io/config.mirror': 'x' } }),
      pod('done', 'a', { status: { phase: 'Succeeded' } }),
      pod('came-back', 'a', { age: 100 }),
    ]);

    expect(finding.title).toBe('The drain of a is blocked');
    expect(finding.chain).toEqual(['Node/a', 'Pod/shop/web-0', 'PodDisruptionBudget/shop/web-pdb']);
  });

  it('says when a drainer leaves pods that nothing protects', () => {
    const [finding] = drainsIn([karpenterNode('a'), app('web', ['a']), noBudgets]);

    expect(finding.why).toContain('Karpenter has not evicted web-0 from a. No disruption budget stands');
  });

  it('makes one incident of the nodes that one budget holds, and names other holders', () => {
    const finding = findingIn([
      twoNodes(),
      cordoned('c'),
      app('api', ['a', 'c']),
      budget('api', { maxUnavailable: 0 }),
      singleton(),
    ]);

    expect(finding.title).toBe('The drain of 2 nodes is blocked');
    expect(finding.steps.map(({ evidence }) => evidence)).toContain('Also budget shop/web-pdb');
  });
});

describe('what is no blocked drain', () => {
  const stopping = { deletionTimestamp: ago(-30), deletionGracePeriodSeconds: 9000 };
  const candidate = { key: 'DeletionCandidateOfClusterAutoscaler', effect: 'PreferNoSchedule' };
  const disrupted = { key: 'karpenter.sh/disrupted', effect: 'NoSchedule' };
  const tolerant = { ...PROTECTED, spec: { tolerations: [{ operator: 'Exists' }] } };
  const justOpened = spentFor(1, { currentHealthy: 3, disruptionsAllowed: 1 });
  justOpened.status.conditions[0].status = 'True';

  it.each([
    ['a budget at zero with no drain', [node('a'), singleton()]],
    ['a cordoned node that runs evictable pods', [twoNodes(), singleton(), app('free', ['a'])]],
    ['a cordon where the budget has room', [twoNodes(), app('web', ['a', 'a']), budget('web', { minAvailable: 1 })]],
    ['a drained node', [twoNodes(), app('web', ['b']), budget('web', { minAvailable: 1 })]],
    ['a drain that has just begun', [cordoned('a', { minutes: 3 }), singleton()]],
    ['a long drain that moved a minute ago', [twoNodes(), app('web', ['a', 'b', ['b', { state: 'pending', age: 1 }]]), budget('web', { maxUnavailable: 1 }, spentFor(1))]],
    ['a budget that has just opened', [karpenterNode('a'), app('web', ['a', 'b', 'b']), budget('web', { maxUnavailable: 1 }, justOpened)]],
    ['a pod within a long grace period', [twoNodes(), pod('slow', 'a', stopping)]],
    ['a candidate for scale-down', [node('a', { spec: { taints: [candidate] } }), singleton()]],
    ['Karpenter waiting for a replacement', [node('a', { spec: { taints: [disrupted] } }), singleton()]],
    ['do-not-disrupt on a node that stays', [node('a'), app('web', ['a'], { pods: PROTECTED })]],
    ['do-not-disrupt under a cordon', [twoNodes(), app('web', ['a'], { pods: PROTECTED })]],
    ['a wait that terminationGracePeriod will end', [karpenterNode('a', { terminationGracePeriod: '48h0m0s' }), app('web', ['a'], { pods: PROTECTED })]],
    ['protection that will run out', [karpenterNode('a'), pod('p', 'a', { annotations: { 'karpenter.sh/do-not-disrupt': '12h' } })]],
    ['a v1beta1 budget with an empty selector', [twoNodes(), app('web', ['a']), { ...budget('web', { minAvailable: 1, selector: {} }), apiVersion: 'policy/v1beta1' }]],
  ])('%s', (_, objects) => {
    expect(findingsIn(objects)).toEqual([]);
  });

  it('a pod that Karpenter leaves because it tolerates the taint', () => {
    const causes = findingsIn([karpenterNode('a'), pod('p', 'a', tolerant)]).map(({ cause }) => cause);

    expect(causes).not.toContain('do-not-disrupt');
  });
});

describe('why the budget is spent', () => {
  it('follows 50% of 3 to the replacement that fits nowhere', () => {
    const finding = findingIn([
      cordoned('a'),
      node('b', { cpu: '1500m' }),
      app('web', ['a', 'b', [undefined, { age: 119 }]]),
      budget('web', { minAvailable: '50%' }),
    ]);

    expect(finding.why).toContain('minAvailable 50% of 3 needs 2; 2 are healthy, and web-2 is Pending');
    expect(finding.why).toMatch(/cpu/i);
    expect(finding.chain.at(-1)).toBe('Pod/shop/web-2');
  });

  it('follows it to a crashing sibling on another node', () => {
    const finding = findingIn([twoNodes(), app('web', ['a', ['b', { state: 'crashing' }]]), budget('web', { maxUnavailable: 1 })]);

    expect(finding.why).toContain('maxUnavailable 1 of 2 needs 1; 1 is healthy, and web-1 is not ready');
    expect(finding.why).toMatch(/crash/i);
  });

  it("follows it to a StatefulSet's pod that does not terminate", () => {
    const leaving = { deletionTimestamp: ago(100), finalizers: ['example.com/backup'] };
    const finding = findingIn([twoNodes(), app('db', ['a', ['b', leaving]], { kind: 'StatefulSet' }), budget('db', { maxUnavailable: 1 })]);

    expect(finding.why).toContain('db-1 is Terminating');
    expect(finding.why).toContain('example.com/backup');
  });

  const failed = spentFor(200);
  Object.assign(failed.status.conditions[0], { reason: 'SyncFailed', message: 'found no controllers for pod "web-0"' });

  it.each([
    ['budget-single-replica', 'web has a single healthy replica', singleton()],
    ['budget-needs-all', 'minAvailable 80% of 3 needs 3', [app('web', ['a', 'b', 'b']), budget('web', { minAvailable: '80%' })]],
    ['budget-allows-none', 'maxUnavailable 0 of 2 needs 2', [app('web', ['a', 'b']), budget('web', { maxUnavailable: 0 })]],
    ['budget-at-autoscaler-floor', 'web-hpa holds web at its minReplicas of 2', [app('web', ['a', 'b']), budget('web', { minAvailable: 2 }), autoscaler('web', 2, 9)]],
    ['budget-lacks-replicas', '2 are healthy of 3 wanted', [app('web', ['a', 'b'], { replicas: 3 }), budget('web', { minAvailable: 2 })]],
    ['budgets-overlap', 'all and web-pdb', [app('web', ['a', 'b']), budget('web', { minAvailable: 0 }), budget('web', { minAvailable: 0, selector: {} }, { name: 'all' })]],
    ['budget-uncomputable', 'found no controllers', [app('web', ['a', 'b', 'b']), budget('web', { maxUnavailable: 1 }, failed)]],
    ['budget-uncomputable', 'no controller asks for bare', [pod('bare', 'a', { labels: { app: 'web' } }), budget('web', { maxUnavailable: 1 })]],
    ['budget-uncomputable', 'Job etl has no replica count', [pod('etl-x', 'a', { labels: { app: 'etl' }, ownerReferences: ownedBy('Job', 'etl', 'batch/v1') }), budget('etl', { minAvailable: '50%' })]],
    ['budget-status-stale', 'it counts 2 healthy, but 3 pods are Ready', [app('web', ['a', 'b', 'b']), budget('web', { minAvailable: 2 }, spentFor(200))]],
    ['budget-unprocessed', 'has not processed', [app('web', ['a', 'b', 'b']), budget('web', { minAvailable: 1 }, { ...spentFor(200), generation: 2 })]],
  ])('%s: %s', (cause, words, objects) => {
    const finding = findingIn([twoNodes(), objects]);

    expect(finding.cause).toBe(cause);
    expect(finding.why).toContain(words);
  });

  it('goes by the status when a dump holds only the pods of the node', () => {
    const [, , pods] = app('web', ['a']);
    const finding = findingIn([twoNodes(), pods, budget('web', { minAvailable: 2 }, spentFor(200, { expectedPods: 2 }))]);

    expect(finding.why).toContain('minAvailable needs 2, and web has only 2 replicas');
  });
});

describe('a budget and a Terminating pod', () => {
  it('says that changing the budget would do nothing, and offers no such change', () => {
    const leaving = { deletionTimestamp: ago(100), finalizers: ['example.com/backup'] };
    const finding = findingIn([twoNodes(), singleton({ pods: leaving })]);

    expect(finding.stuck).toContain('Node/a');
    expect(finding.why).toContain('Changing a disruption budget would do nothing');
    expect(finding.remedies.filter(({ id }) => id.includes('budget'))).toEqual([]);
  });

  it.each([
    ['v1.28.11+rke2r1', true],
    ['v1.30.9+rke2r1', false],
    ['v1.28.11', false],
  ])("on %s, passes on the vendor's advice: %s", (version, advised) => {
    const warnings = findingIn([cordoned('a', { version }), singleton()]).warnings.join();

    expect(warnings.includes("the vendor's advice")).toBe(advised);
    expect(warnings.includes('the object has been modified')).toBe(advised);
  });
});

describe('do-not-disrupt', () => {
  it('names the pod, and counts the NodeClaim as stuck', () => {
    const finding = findingIn([karpenterNode('a'), app('notebook', ['a'], { pods: PROTECTED })]);

    expect(finding.why).toContain('shop/notebook-0 is annotated karpenter.sh/do-not-disrupt');
    expect(finding.stuck).toEqual(expect.arrayContaining(['Node/a', 'NodeClaim/a-claim']));
  });

  it("gives a Job's pod an hour", () => {
    const objects = [karpenterNode('a'), pod('etl-x', 'a', { ...PROTECTED, ownerReferences: ownedBy('Job', 'etl', 'batch/v1') })];

    expect(findingIn(objects).cause).toBe('do-not-disrupt-job');
    expect(findingsIn(objects, { now: Date.parse(ago(90)) })).toEqual([]);
  });
});

it('recounts budgets on an edited snapshot, so that a drain can be played through', () => {
  const counts = spentFor(200, { currentHealthy: 3, disruptionsAllowed: 1 });
  const before = snapshotOf([app('web', ['a', 'a', 'b']), budget('web', { minAvailable: '50%' }, counts)]);
  const [first, second] = before.list(Pods);
  const after = withBudgetsRecounted(before.with([{ object: first, removed: true }]), 'shop');

  expect(evictionOf(second, before).allowed).toBe(true);
  expect(evictionOf(second, after)).toMatchObject({ allowed: false, why: 'spent' });
});
