import { describe, expect, it } from 'vitest';
import { findingIn, loadCase } from '../support/diagnose.ts';
import {
  app,
  ARCH,
  condition,
  failing,
  filled,
  machine,
  oneOf,
  POD,
  pool,
  refused,
  REGION,
  running,
  systemNode,
  TYPE,
  ZONE,
} from '../support/provisioning.ts';

const TOO_LARGE = 'no instance type has enough resources';
const NO_OFFER = 'no instance type met all requirements';

describe.each([
  ['recorded-karpenter-bad-region', 'pool-matches-no-instance'],
  ['recorded-karpenter-cpu-limit', 'pool-limit-reached'],
  ['recorded-karpenter-not-registered', 'machine-never-joins'],
  ['recorded-karpenter-type-zone-pin', 'instance-type-not-offered'],
  ['recorded-karpenter-vpa-memory', 'vpa-inflated-request'],
  ['reported-karpenter-limits', 'pool-limit-reached'],
  ['reported-karpenter-memory-overhead', 'request-exceeds-instances'],
  ['reported-karpenter-blocked-termination', 'do-not-disrupt'],
])('%s', (name, cause) => {
  const { objects, expected, now } = loadCase(name);

  it.each([
    ['as it is', objects],
    ['once its events have expired', objects.filter(({ kind }) => kind !== 'Event')],
  ])('is one incident %s', (_, kept) => {
    const finding = findingIn(kept, { now });
    expect(finding.cause).toBe(cause);
    for (const words of expected.mentions)
      expect(finding.why).toMatch(new RegExp(words.join('|'), 'i'));
  });
});

describe("a pool's limit", () => {
  it.each(['v1', 'v1beta1'])(
    'bites before it is used up, whatever Karpenter %s says',
    (version) => {
      const finding = findingIn([
        pool('general', { limits: { cpu: 6 }, used: { cpu: 4 }, version }),
        filled('node-1'),
        app('api', { requests: { cpu: '1900m', memory: '1Gi' } }),
        refused(TOO_LARGE),
      ]);
      expect(finding.why).toContain('NodePool general uses 4 of its cpu limit of 6');
      expect(finding.chain).toEqual([POD, 'NodePool/general']);
    },
  );

  it('counts nodes too', () => {
    const { why } = findingIn([pool('general', { limits: { nodes: 1 } }), filled('node-1'), app()]);
    expect(why).toContain('1 of its nodes limit of 1');
  });

  it('is not blamed for a request that no machine could hold', () => {
    const { cause } = findingIn([
      pool('general', { limits: { cpu: 100 }, used: { cpu: 4 } }),
      filled('node-1'),
      app('api', { requests: { cpu: '500', memory: '1Gi' } }),
      refused(TOO_LARGE),
    ]);
    expect(cause).toBe('request-exceeds-instances');
  });

  it('is blamed before another pool whose machines are too small', () => {
    const { chain } = findingIn([
      pool('a-small', { requirements: [oneOf(TYPE, 'm6i.large')] }),
      pool('general', { limits: { cpu: 4 }, used: { cpu: 4 } }),
      systemNode(),
      filled('node-1'),
      app('api', { requests: { cpu: '3' } }),
    ]);
    expect(chain.at(-1)).toBe('NodePool/general');
  });

  it('makes one incident of 300 pods in two workloads', () => {
    const pods = Array.from({ length: 150 }, () => ({}));
    const { stuck } = findingIn([
      pool('general', { limits: { cpu: 4 }, used: { cpu: 4 } }),
      filled('node-1'),
      app('api', { pods }),
      app('worker', { pods }),
    ]);
    expect(stuck).toHaveLength(300);
  });

  it('is taken from the message where pools cannot be read', () => {
    const words = 'all available instance types exceed limits for nodepool: "spot"';
    expect(findingIn([systemNode(), app(), refused(words)]).why).toContain(
      'NodePool spot is at its limit',
    );
  });
});

describe('constraints', () => {
  it('include the taint of the pool that has the GPUs', () => {
    const gpus = pool('ml', { taints: [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }] });
    const trainer = app('api', { requests: { 'nvidia.com/gpu': 1 } });
    const { why } = findingIn([pool(), gpus, systemNode(), trainer, refused(TOO_LARGE)]);
    expect(why).toContain('NodePool ml: the pod does not tolerate');
  });

  it('point to subnets only for a zone in which no node runs', () => {
    const whyIn = (zone) => {
      const pinned = app('api', { spec: { nodeSelector: { [ZONE]: zone } } });
      return findingIn([pool(), systemNode(), pinned, refused(NO_OFFER)]).why;
    };
    expect(whyIn('eu-west-1c')).toContain('no subnet');
    expect(whyIn('eu-west-1a')).not.toContain('no subnet');
  });

  it('name a region that the provider does not have, beside those in use', () => {
    const { why } = findingIn([
      pool('fleet', { requirements: [oneOf(REGION, 'eu-central-1')] }),
      systemNode({ [REGION]: 'nbg1' }),
      app(),
      refused('no instance type met the scheduling requirements or had a required offering'),
    ]);
    expect(why).toMatch(/region=eu-central-1.*nbg1/);
  });

  it('are listed together when each could be met alone', () => {
    const term = { topologyKey: ZONE, labelSelector: { matchLabels: { app: 'api' } } };
    const affinity = {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
    };
    const { why } = findingIn([
      pool(),
      machine('node-1', { pool: 'general' }),
      app('api', {
        spec: { affinity, nodeSelector: { [ZONE]: 'eu-west-1a' } },
        pods: [{}, running('node-1')],
      }),
      refused('unsatisfiable topology constraint for pod anti-affinity'),
    ]);
    expect(why).toMatch(/anti-affinity.*zone=eu-west-1a/);
  });

  it.each([
    [
      'an architecture',
      { requirements: [oneOf(ARCH, 'amd64')] },
      { [ARCH]: 'arm64' },
      /arch=arm64 but the pool allows only amd64/,
    ],
    [
      'a taint',
      { taints: [{ key: 'gpu', effect: 'NoSchedule' }] },
      {},
      /does not tolerate its taint gpu:NoSchedule/,
    ],
    [
      'a misspelt label',
      { labels: { workload: 'api' } },
      { worklaod: 'api' },
      /did you mean workload/,
    ],
  ])('name %s that keeps the pod from every pool', (_, options, nodeSelector, words) => {
    const finding = findingIn([
      pool('general', options),
      systemNode(),
      app('api', { spec: { nodeSelector } }),
    ]);
    expect(finding).toMatchObject({
      cause: 'pool-excludes-pod',
      why: expect.stringMatching(words),
    });
  });

  it("name the volume that ties the pod to a zone outside the pool's", () => {
    const required = {
      nodeSelectorTerms: [
        { matchExpressions: [oneOf('topology.ebs.csi.aws.com/zone', 'eu-west-1c')] },
      ],
    };
    const { why } = findingIn([
      pool('general', { requirements: [oneOf(ZONE, 'eu-west-1a')] }),
      systemNode(),
      app('api', {
        spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      }),
      {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name: 'pv-1' },
        spec: { nodeAffinity: { required } },
      },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data', namespace: 'shop' },
        spec: { volumeName: 'pv-1' },
        status: { phase: 'Bound' },
      },
    ]);
    expect(why).toMatch(
      /eu-west-1c \(where its volume data is\) but the pool allows only eu-west-1a/,
    );
  });

  it('need only one of several affinity terms to be met', () => {
    const nodeSelectorTerms = ['arm64', 'amd64'].map((arch) => ({
      matchExpressions: [oneOf(ARCH, arch)],
    }));
    const affinity = {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    };
    const full = pool('general', { requirements: [oneOf(ARCH, 'amd64')], limits: { cpu: 0 } });
    expect(findingIn([full, systemNode(), app('api', { spec: { affinity } })]).cause).toBe(
      'pool-limit-reached',
    );
  });

  it('list a spot pin that finds no offering', () => {
    const nodeSelector = { 'karpenter.sh/capacity-type': 'spot', [ZONE]: 'eu-west-1c' };
    const { why } = findingIn([
      pool(),
      systemNode(),
      app('api', { spec: { nodeSelector } }),
      refused(NO_OFFER),
    ]);
    expect(why).toMatch(/capacity-type=spot and .*zone=eu-west-1c/);
  });
});

describe('the provisioner itself', () => {
  it('is followed to a node class that is not ready', () => {
    const nodeClass = {
      apiVersion: 'karpenter.k8s.aws/v1',
      kind: 'EC2NodeClass',
      metadata: { name: 'default' },
      status: {
        conditions: [
          condition('Ready', 'False', 'UnhealthyDependents', 'SubnetsReady=False'),
          condition(
            'SubnetsReady',
            'False',
            'SubnetsNotFound',
            'SubnetSelector did not match any Subnets',
          ),
        ],
      },
    };
    const conditions = [condition('NodeClassReady', 'False'), condition('Ready', 'False')];
    const { why } = findingIn([pool('general', { conditions }), nodeClass, systemNode(), app()]);
    expect(why).toContain('EC2NodeClass default is not ready: SubnetSelector did not match');
  });

  it("quotes the node class rather than the pool's echo of it", () => {
    const nodeClass = {
      apiVersion: 'karpenter.k8s.aws/v1',
      kind: 'EC2NodeClass',
      metadata: { name: 'default' },
      status: { conditions: [condition('Ready', 'False', 'NotReady', 'no cluster CIDR')] },
    };
    const conditions = [condition('NodeClassReady', 'False'), condition('Ready', 'False')];
    const { why } = findingIn([pool('general', { conditions }), nodeClass, systemNode(), app()]);
    expect(why).toContain('no cluster CIDR');
  });

  it('is found scaled to zero', () => {
    const stopped = app('karpenter', { pods: [] });
    expect(findingIn([pool(), systemNode(), stopped, app()]).why).toContain('scaled to 0');
  });

  it("names the pool's instance types when nothing says why it is idle", () => {
    const small = pool('general', { requirements: [oneOf(TYPE, 't3.micro')] });
    expect(findingIn([small, systemNode(), app()]).why).toContain('t3.micro');
  });

  it('is followed to its own crashing pod, as one incident', () => {
    const labels = { 'app.kubernetes.io/name': 'karpenter' };
    const controller = app('karpenter', { labels, pods: [failing('system-1')] });
    const { chain, why } = findingIn([pool(), systemNode(), controller, app()]);
    expect(chain).toEqual([POD, 'Pod/shop/karpenter-7d9f8-0']);
    expect(why).toContain('No Karpenter pod is ready');
  });

  it('is said to be silent when nothing explains the wait', () => {
    expect(findingIn([pool(), systemNode(), app()]).cause).toBe('karpenter-silent');
  });

  it('is not blamed for a StorageClass that is missing', () => {
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const { why } = findingIn([
      pool('general', { limits: { cpu: 0 } }),
      systemNode(),
      app('api', { spec: { volumes } }),
      { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClassList' },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data', namespace: 'shop' },
        spec: { storageClassName: 'fast' },
        status: { phase: 'Pending' },
      },
    ]);
    expect(why).toMatch(/StorageClass fast/);
    expect(why).not.toMatch(/NodePool/);
  });

  it('is left out for a pod that selects nodes of its own', () => {
    const labels = { 'eks.amazonaws.com/nodegroup': 'db' };
    const { why } = findingIn([
      pool(),
      filled('db-1', { pool: undefined, labels }),
      app('api', { spec: { nodeSelector: labels } }),
    ]);
    expect(why).toMatch(/cpu/i);
    expect(why).not.toMatch(/NodePool/);
  });
});

describe('the card on Cloudfleet', () => {
  const finding = () =>
    findingIn([
      pool('fleet', { limits: { cpu: 0 } }),
      systemNode({ 'cfke.io/provider': 'hetzner' }),
      app(),
      refused(TOO_LARGE),
    ]);

  it('runs the checklist, and warns against what makes it worse', () => {
    const { steps, warnings } = finding();
    expect(steps.map(({ result }) => result)).toEqual(['failed', 'failed', 'failed', 'manual']);
    expect(warnings.join()).toMatch(/Do not delete NodeClaims.*Do not rename/);
  });

  it('has the hand-off ready to paste', () => {
    expect(finding().handoff).toMatch(
      /^Cluster ID: .*\nPod: shop\/api-7d9f8-0.*\n.*\nEvents:\nFailedScheduling \(karpenter\): Failed to schedule pod/,
    );
  });
});
