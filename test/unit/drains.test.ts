import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import {
  app,
  budget,
  cordoned,
  karpenterNode,
  node,
  none,
  ownedBy,
  pod,
  PROTECTED,
  singleton,
  spentFor,
  twoNodes,
} from '../support/drains.ts';

const drainsIn = (objects) => findingsIn(objects).filter(({ stuck }) => stuck.includes('Node/a'));
const noBudgets = none('policy/v1', 'PodDisruptionBudget');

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
    metadata: {
      name: 'kured',
      namespace: 'kube-system',
      annotations: { 'weave.works/kured-node-lock': lock },
    },
  });
  const scaleDown = {
    key: 'ToBeDeletedByClusterAutoscaler',
    value: String(Date.parse(ago(120)) / 1000),
    effect: 'NoSchedule',
  };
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
    [
      "OpenShift's Machine API",
      [
        cordoned('a', { annotations: { 'machine.openshift.io/machine': 'fleet/m' } }),
        machine('machine.openshift.io/v1beta1'),
      ],
    ],
    [
      "OpenShift's machine-config controller",
      cordoned('a', {
        annotations: { [mco('desiredDrain')]: 'drain-2', [mco('lastAppliedDrain')]: 'uncordon-1' },
      }),
    ],
    ["Rancher's upgrade controller", [cordoned('a'), upgradeJob]],
    ['kured', cordoned('a', { annotations: { 'weave.works/kured-reboot-in-progress': ago(120) } })],
    ['kured', [cordoned('a'), kured('{"nodeID":"a"}')]],
    ['kured', [cordoned('a'), kured('{"maxOwners":2,"locks":[{"nodeID":"a"}]}')]],
  ])('knows a drain by %s, even with evictable pods left', (drainer, draining) => {
    const [finding] = drainsIn([draining, node('b'), singleton(), app('free', ['a'])]);

    expect(finding.why).toContain(`${drainer} cannot evict web-0 from a.`);
    expect(finding.since).toBe(ago(120).replace('.000', ''));
  });

  it("follows Cluster API's labels for pods to skip and to wait for", () => {
    const labelled = (rule) => [
      cordoned('a', { annotations: capi }),
      machine('cluster.x-k8s.io/v1beta1'),
      singleton({ pods: { labels: { 'cluster.x-k8s.io/drain': rule } } }),
    ];

    expect(drainsIn(labelled('skip'))).toEqual([]);
    expect(drainsIn(labelled('wait-completed'))[0].cause).toBe('drain-waits-for-completion');
  });

  it('takes a hand-written kured lock for no drain', () => {
    expect(
      findingsIn([twoNodes(), kured('paused by on-call'), singleton(), app('free', ['a'])]),
    ).toEqual([]);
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

    expect(finding.why).toContain(
      'Karpenter has not evicted web-0 from a. No disruption budget stands',
    );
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
    [
      'a cordon where the budget has room',
      [twoNodes(), app('web', ['a', 'a']), budget('web', { minAvailable: 1 })],
    ],
    ['a drained node', [twoNodes(), app('web', ['b']), budget('web', { minAvailable: 1 })]],
    ['a drain that has just begun', [cordoned('a', { minutes: 3 }), singleton()]],
    [
      'a long drain that moved a minute ago',
      [
        twoNodes(),
        app('web', ['a', 'b', ['b', { state: 'pending', age: 1 }]]),
        budget('web', { maxUnavailable: 1 }, spentFor(1)),
      ],
    ],
    [
      'a budget that has just opened',
      [
        karpenterNode('a'),
        app('web', ['a', 'b', 'b']),
        budget('web', { maxUnavailable: 1 }, justOpened),
      ],
    ],
    ['a pod within a long grace period', [twoNodes(), pod('slow', 'a', stopping)]],
    ['a candidate for scale-down', [node('a', { spec: { taints: [candidate] } }), singleton()]],
    [
      'Karpenter waiting for a replacement',
      [node('a', { spec: { taints: [disrupted] } }), singleton()],
    ],
    ['do-not-disrupt on a node that stays', [node('a'), app('web', ['a'], { pods: PROTECTED })]],
    ['do-not-disrupt under a cordon', [twoNodes(), app('web', ['a'], { pods: PROTECTED })]],
    [
      'a wait that terminationGracePeriod will end',
      [
        karpenterNode('a', { terminationGracePeriod: '48h0m0s' }),
        app('web', ['a'], { pods: PROTECTED }),
      ],
    ],
    [
      'protection that will run out',
      [
        karpenterNode('a'),
        pod('p', 'a', { annotations: { 'karpenter.sh/do-not-disrupt': '12h' } }),
      ],
    ],
    [
      'a v1beta1 budget with an empty selector',
      [
        twoNodes(),
        app('web', ['a']),
        { ...budget('web', { minAvailable: 1, selector: {} }), apiVersion: 'policy/v1beta1' },
      ],
    ],
  ])('%s', (_, objects) => {
    expect(findingsIn(objects)).toEqual([]);
  });

  it('a pod that Karpenter leaves because it tolerates the taint', () => {
    const causes = findingsIn([karpenterNode('a'), pod('p', 'a', tolerant)]).map(
      ({ cause }) => cause,
    );

    expect(causes).not.toContain('do-not-disrupt');
  });
});

describe('do-not-disrupt', () => {
  it('names the pod, and counts the NodeClaim as stuck', () => {
    const finding = findingIn([karpenterNode('a'), app('notebook', ['a'], { pods: PROTECTED })]);

    expect(finding.why).toContain('shop/notebook-0 is annotated karpenter.sh/do-not-disrupt');
    expect(finding.stuck).toEqual(expect.arrayContaining(['Node/a', 'NodeClaim/a-claim']));
  });

  it('does not let protection that will run out hide a budget', () => {
    const timed = pod('a-first', 'a', { annotations: { 'karpenter.sh/do-not-disrupt': '12h' } });

    expect(findingIn([karpenterNode('a'), timed, singleton()]).cause).toBe('budget-single-replica');
  });

  it("gives a Job's pod an hour", () => {
    const objects = [
      karpenterNode('a'),
      pod('etl-x', 'a', { ...PROTECTED, ownerReferences: ownedBy('Job', 'etl', 'batch/v1') }),
    ];

    expect(findingIn(objects).cause).toBe('do-not-disrupt-job');
    expect(findingsIn(objects, { now: Date.parse(ago(90)) })).toEqual([]);
  });
});

it("names do-not-evict on a Provisioner's node, and on no other", () => {
  const marked = pod('p', 'a', { annotations: { 'karpenter.sh/do-not-evict': 'true' } });
  const old = [karpenterNode('a')].flat().find(({ kind }) => kind === 'Node');
  old.metadata.labels = { 'karpenter.sh/provisioner-name': 'default' };

  expect(findingIn([old, marked]).why).toContain('do-not-evict');
  expect(findingIn([karpenterNode('a'), marked]).why).not.toContain('do-not-evict');
});
