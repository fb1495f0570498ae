import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import {
  app,
  bootingClaim,
  claim,
  condition,
  event,
  machine,
  nominated,
  notRegistered,
  POD,
  pool,
  readyClaim,
  refused,
  running,
  systemNode,
} from '../support/provisioning.ts';

const waiting = [pool(), systemNode(), app()];
const failedLaunch = (message, { reason = 'LaunchFailed', status = 'Unknown', ...options } = {}) =>
  claim('general-b2', [condition('Launched', status, reason, message), notRegistered], options);
const failingPool = (reason, message = '') =>
  pool('general', {
    conditions: [
      condition('Ready', 'True'),
      condition('NodeRegistrationHealthy', 'False', reason, message),
    ],
  });

describe('normal provisioning', () => {
  it.each([
    [
      'a new pod has a booting machine',
      [
        pool(),
        systemNode(),
        app('api', { minutes: 3 }),
        bootingClaim('general-b2', 3),
        nominated('general-b2'),
      ],
    ],
    [
      'a long wait has just been mended',
      [
        waiting,
        refused('all available instance types exceed limits', 4),
        bootingClaim('general-b2', 2),
        nominated('general-b2'),
      ],
    ],
    [
      'a long wait ends with a pool that has just become ready',
      [
        pool('general', { conditions: [condition('Ready', 'True', 'Ready', '', 2)] }),
        systemNode(),
        app(),
        bootingClaim('general-b2', 2),
      ],
    ],
    [
      'stock came back',
      [
        waiting,
        nominated('general-a1', 30),
        event('NodeClaim/general-a1', 'InsufficientCapacityError', 'insufficient capacity', 3),
        bootingClaim('general-b2', 2),
        nominated('general-b2'),
      ],
    ],
    [
      'a pool that once failed boots a spare',
      [failingPool('RegistrationFailed'), systemNode(), bootingClaim('general-b2', 2)],
    ],
    [
      'a claim was deleted a moment ago',
      [
        pool(),
        systemNode(),
        readyClaim('general-a1', 'gone', { metadata: { deletionTimestamp: ago(2) } }),
      ],
    ],
  ])('is silent when %s', (_, objects) => {
    expect(findingsIn(objects)).toEqual([]);
  });
});

describe("a provider's error", () => {
  it.each([
    ['unable to authenticate (unauthorized, 8f2c)', 'provider-credentials', /Hetzner API token/],
    [
      'not allowed because token is readonly (token_readonly)',
      'provider-credentials',
      /Read & Write/,
    ],
    [
      'api error UnauthorizedOperation: You are not authorized to perform: ec2:RunInstances',
      'provider-credentials',
      /IAM role/,
    ],
    [
      "googleapi: Error 403: Required 'compute.instances.create' permission",
      'provider-credentials',
      /service account/,
    ],
    [
      'googleapi: Error 403: Compute Engine API has not been used in project acme-prod before or it is disabled',
      'provider-api-disabled',
      /--project acme-prod/,
    ],
    [
      'googleapi: Error 403: This API method requires billing to be enabled, BILLING_DISABLED',
      'provider-account-restricted',
      /billing/,
    ],
    [
      'PendingVerification: Your account is currently being verified',
      'provider-account-restricted',
      /verification/,
    ],
    ['server limit reached (resource_limit_exceeded)', 'provider-quota', /Hetzner console/],
    ["googleapi: Error 403: Quota 'CPUS' exceeded. Limit: 8.0", 'provider-quota', /IAM & Admin/],
    [
      'insufficient capacity, with fleet error(s), VcpuLimitExceeded: more vCPU than your limit of 32',
      'provider-quota',
      /Service Quotas/,
    ],
    [
      'insufficient capacity, with fleet error(s), InsufficientFreeAddressesInSubnet: none in subnet-1',
      'provider-out-of-addresses',
      /subnet/,
    ],
    [
      'with fleet error(s), InsufficientInstanceCapacity: no p4d.24xlarge in eu-west-1a',
      'provider-out-of-capacity',
      /more instance types/,
    ],
    ['error during placement (resource_unavailable)', 'provider-out-of-capacity', /zones/],
    ['ZONE_RESOURCE_POOL_EXHAUSTED', 'provider-out-of-capacity', /zones/],
    ['api error RequestLimitExceeded: Request limit exceeded.', 'provider-rate-limited', /rate/],
    [
      'InvalidParameterValue: the image has no such block device',
      'provider-launch-failed',
      /credentials/,
    ],
  ])('%s is told with its fix', (message, cause, fix) => {
    const finding = findingIn([
      waiting,
      failedLaunch(`creating instance, ${message}`),
      nominated('general-b2'),
    ]);
    expect(finding.cause).toBe(cause);
    expect(finding.why).toContain(message.slice(-20));
    expect(finding.steps.map(({ text, command }) => `${text} ${command}`).join()).toMatch(fix);
    expect(finding.remedies).toEqual([]);
  });

  it('is read from a v1beta1 claim, where a failure is False', () => {
    const failed = failedLaunch('(unauthorized)', { status: 'False', version: 'v1beta1' });
    expect(
      findingIn([pool('general', { version: 'v1beta1' }), systemNode(), app(), failed]).cause,
    ).toBe('provider-credentials');
  });

  it('outlives the claim that Karpenter deleted at once', () => {
    const { cause } = findingIn([
      waiting,
      nominated('general-a1', 4),
      event(
        'NodeClaim/general-a1',
        'InsufficientCapacityError',
        'NodeClaim general-a1 event: creating instance, insufficient capacity, with fleet error(s), MaxSpotInstanceCountExceeded',
        4,
      ),
      refused('no instance type has the required offering'),
    ]);
    expect(cause).toBe('provider-quota');
  });

  it('is the same incident between one claim and the next', () => {
    const rest = [
      failingPool('LaunchFailed', '(unauthorized)'),
      systemNode(),
      app(),
      nominated('general-b2'),
    ];
    expect(findingIn(rest).key).toBe(findingIn([rest, failedLaunch('(unauthorized)')]).key);
  });

  it('is noticed without a pending pod, though no claim grows old', () => {
    const objects = [failingPool('LaunchFailed'), systemNode(), failedLaunch('(unauthorized)')];
    expect(findingIn(objects).stuck).toEqual(['NodeClaim/general-b2']);
  });
});

describe('a machine that never joins', () => {
  it('is noticed through the claims before the young one', () => {
    const { why } = findingIn([
      waiting,
      nominated('general-z0', 33),
      nominated('general-a1', 18),
      nominated('general-b2'),
      bootingClaim('general-b2', 2),
    ]);
    expect(why).toMatch(/general-b2.*not registered.*2 /);
  });

  it("is noticed through the pod's own wait when events have expired", () => {
    expect(findingIn([waiting, bootingClaim('general-b2', 2)]).cause).toBe('machine-never-joins');
  });

  it("is remembered by the pool's health between claims", () => {
    const objects = [failingPool('RegistrationFailed'), systemNode(), app()];
    expect(findingIn(objects).cause).toBe('machine-never-joins');
  });

  it('is told apart from one that joined and is not usable', () => {
    const stages = [
      condition('Launched', 'True'),
      condition('Registered', 'True'),
      condition(
        'Initialized',
        'Unknown',
        'StartupTaintsExist',
        'StartupTaint "agent:NoSchedule" still exists',
      ),
    ];
    const { why, stuck } = findingIn([
      waiting,
      machine('node-1', { pool: 'general', taints: [{ key: 'agent', effect: 'NoSchedule' }] }),
      claim('general-b2', stages, {
        minutes: 40,
        status: { nodeName: 'node-1', providerID: 'aws:///node-1' },
      }),
    ]);
    expect(why).toContain('StartupTaint "agent:NoSchedule"');
    expect(stuck.sort()).toEqual(['NodeClaim/general-b2', POD]);
  });
});

it('claims that vanish without a trace are not taken for a limit or a pin', () => {
  const nearlyFull = pool('general', { limits: { cpu: 6 }, used: { cpu: 4 } });
  const gone = [nominated('general-a1', 20), nominated('general-b2')];
  for (const pools of [[nearlyFull], []])
    expect(findingIn([pools, systemNode(), app(), gone]).why).toContain(
      'general-b2 and general-a1',
    );
});

describe('claims that only the events name', () => {
  it('are called gone only where NodeClaims can be seen', () => {
    const none = { apiVersion: 'karpenter.sh/v1', kind: 'NodeClaimList' };
    const objects = [waiting, nominated('general-a1')];
    expect(findingIn([objects, none]).why).toContain('nothing left in the cluster says why');
    expect(findingIn(objects).why).toMatch(/general-a1\. No NodeClaims are to be seen.*unknown\.$/);
  });

  it('are followed to the node that an event names', () => {
    const taints = [{ key: 'agent', effect: 'NoSchedule' }];
    const node = machine('node-1', { pool: 'general', taints });
    const { why } = findingIn([waiting, node, nominated('general-a1, node/node-1')]);
    expect(why).toMatch(/node node-1 has the untolerated taint agent/);
  });
});

it('a node that Karpenter refuses to register is told before its claim is replaced', () => {
  const stages = [
    condition('Launched', 'True'),
    condition('Registered', 'False', 'UnregisteredTaintNotFound', 'taint must be present', 3),
  ];
  const node = machine('node-1', { cpu: '900m', metadata: { creationTimestamp: ago(3) } });
  const refusing = claim('general-b2', stages, { status: { providerID: 'aws:///node-1' } });
  expect(findingIn([waiting, node, refusing]).why).toContain('refuses it: taint must be present');
});

it('without NodePools, a claim is taken for a pod only if it has the label that the pod needs', () => {
  const needing = app('api', { spec: { nodeSelector: { team: 'ml' } } });
  const failed = condition('Launched', 'False', 'InsufficientCapacityError', 'no capacity');
  const chainWith = (team) => {
    const labels = { 'karpenter.sh/nodepool': 'general', ...(team && { team }) };
    const unlaunched = claim('general-b2', [failed], { minutes: 30, metadata: { labels } });
    return findingsIn([systemNode(), needing, unlaunched]).find(({ chain }) => chain[0] === POD)
      .chain;
  };
  expect(chainWith('ml')).toContain('NodeClaim/general-b2');
  expect(chainWith()).toEqual([POD]);
});

it("a pool's own label is not taken for a constraint that no machine meets", () => {
  const labels = { role: 'web' };
  const selecting = app('api', { spec: { nodeSelector: labels } });
  const { cause } = findingIn([pool('general', { labels }), systemNode(), selecting]);
  expect(cause).toBe('karpenter-silent');
});

describe('a ready node that the pod does not fit', () => {
  it('is told with what its DaemonSets take', () => {
    const [, , agent] = app('agent', { requests: { cpu: '1200m' }, pods: [running('node-1')] });
    agent.metadata.ownerReferences[0].kind = 'DaemonSet';
    const { why } = findingIn([
      waiting,
      agent,
      machine('node-1', { pool: 'general', cpu: 2 }),
      readyClaim('general-a1', 'node-1', { minutes: 20 }),
      nominated('general-a1'),
    ]);
    expect(why).toContain('DaemonSets alone take 1200m cpu');
  });

  it('is compared with the pod', () => {
    const { cause, why } = findingIn([
      waiting,
      machine('node-1', { pool: 'general', cpu: '900m' }),
      readyClaim('general-a1', 'node-1', { minutes: 20 }),
      nominated('general-a1'),
    ]);
    expect(cause).toBe('new-node-does-not-fit');
    expect(why).toMatch(/node-1.*900m/);
  });

  it('is no fault when another replica took it, and the pool has now reached its limit', () => {
    const objects = app('api', { requests: { cpu: '3' } });
    const pod = objects.find(({ kind }) => kind === 'Pod');
    const sibling = {
      ...pod,
      metadata: { ...pod.metadata, name: 'api-7d9f8-1', uid: 'sibling' },
      spec: { ...pod.spec, nodeName: 'node-1' },
      status: { phase: 'Running' },
    };
    const { cause } = findingIn([
      pool('general', { limits: { cpu: 6 }, used: { cpu: 4 } }),
      machine('node-1', { pool: 'general' }),
      readyClaim('general-a1', 'node-1', { minutes: 20 }),
      nominated('general-a1'),
      objects,
      sibling,
    ]);
    expect(cause).toBe('pool-limit-reached');
  });

  it('again and again is churn, which missing requests explain', () => {
    const came = (name, minutes) => [
      nominated(name, minutes),
      event(`NodeClaim/${name}`, 'Registered', '', minutes - 1),
    ];
    const { why } = findingIn([
      pool(),
      systemNode(),
      app('api', { requests: {} }),
      came('general-z0', 20),
      came('general-a1', 10),
      nominated('general-b2', 1),
      bootingClaim('general-b2', 1),
    ]);
    expect(why).toMatch(/2 nodes.*missing or tiny/);
  });
});
