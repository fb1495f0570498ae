import { describe, expect, it } from 'vitest';
import { findingIn, loadCase } from '../support/diagnose.ts';
import {
  app,
  condition,
  failing,
  filled,
  oneOf,
  POD,
  pool,
  refused,
  systemNode,
  TYPE,
} from '../support/provisioning.ts';

const TOO_LARGE = 'no instance type has enough resources';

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
