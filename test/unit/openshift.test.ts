import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn, offerIn } from '../support/diagnose.ts';
import { app, budget, condition, cordoned, node, pod, singleton } from '../support/drains.ts';
import {
  degraded,
  DEGRADED,
  DRAINING,
  failing,
  inPool,
  machineConfigFails,
  operator,
  pool,
  taking,
  updating,
  UPDATING,
  version,
  working,
} from '../support/openshift.ts';

describe('pools', () => {
  it('follows a drain to its budget before anything is degraded, with oc commands', () => {
    const finding = findingIn([
      working('machine-config'),
      updating('machine-config'),
      pool('master', UPDATING),
      cordoned('a', taking('master', DRAINING)),
      node('b'),
      singleton(),
    ]);

    expect(finding.title).toBe('The upgrade to 4.17.2 is stuck');
    expect(finding.chain.map((ref) => ref.split('/')[0])).toEqual([
      'ClusterVersion',
      'ClusterOperator',
      'MachineConfigPool',
      'Node',
      'Pod',
      'PodDisruptionBudget',
    ]);
    expect(finding.steps.filter(({ command }) => command && !command.startsWith('oc '))).toEqual(
      [],
    );
  });

  it('notices workers that stall after the ClusterVersion has completed', () => {
    const finding = findingIn([
      version([], { state: 'Completed' }),
      pool('worker', UPDATING),
      cordoned('a', taking('worker', DRAINING)),
      singleton(),
    ]);

    expect(finding.title).toBe('The update of MachineConfigPool worker is stuck');
    expect(finding.cause).toBe('budget-single-replica');
  });

  const drift = 'unexpected on-disk state validating against rendered-worker-old: ';
  it.each([
    [
      `${drift}content mismatch for file "/etc/chrony.conf"`,
      'drift on a: /etc/chrony.conf differs',
    ],
    [
      `${drift}mode mismatch for file: "/etc/motd"; expected: -rw-r--r--`,
      'drift on a: /etc/motd differs',
    ],
    [`${drift}expected target osImageURL "x", have "y"`, 'It found: expected target osImageURL'],
    [
      'failed to update OS: no space left on device',
      'on a has failed: failed to update OS: no space left',
    ],
  ])('reads the failure %s', (reason, words) => {
    const finding = findingIn([
      machineConfigFails,
      pool('worker', DEGRADED),
      node('a', taking('worker', { state: 'Degraded', reason })),
    ]);

    expect(finding.why).toContain(words);
  });

  it("falls back on the pool's report when the dump has no nodes", () => {
    const message = `Node a is reporting: "${drift}content mismatch for file \\"/etc/chrony.conf\\""`;
    const finding = findingIn([
      machineConfigFails,
      pool('worker', [...DEGRADED, condition('NodeDegraded', 'True', 100, { message })]),
    ]);

    expect(finding.why).toContain('drift on a: /etc/chrony.conf differs');
  });

  it("does not blame a pool for a custom pool's node", () => {
    const labels = { worker: '' };
    const finding = findingIn([
      pool('worker', [...DEGRADED, condition('RenderDegraded', 'False')], {
        nodeSelector: { matchLabels: labels },
      }),
      node('a', { labels, ...taking('infra', { state: 'Degraded', reason: 'theirs' }) }),
      node('b', { labels, ...taking('worker', { state: 'Degraded', reason: 'ours' }) }),
    ]);

    expect(finding.why).toContain('on b has failed: ours');
  });

  it.each([
    [
      'config-render-failed',
      [
        pool('worker', [
          ...DEGRADED,
          condition('RenderDegraded', 'True', 100, { message: 'bad ignition' }),
        ]),
      ],
    ],
    [
      'config-pool-has-no-slot',
      [pool('worker', UPDATING), cordoned('a', inPool('worker')), app('free', ['a'])],
    ],
    [
      'node-unreachable',
      [
        pool('worker', UPDATING),
        cordoned('a', { ...taking('worker'), ready: 'Unknown', readyFor: 100 }),
      ],
    ],
    ['node-update-slow', [pool('worker', UPDATING), cordoned('a', taking('worker'))]],
    ['config-pool-idle', [pool('worker', UPDATING), node('a', inPool('worker'))]],
  ])('finds %s', (cause, objects) => {
    expect(findingIn(objects).cause).toBe(cause);
  });

  describe('a paused pool of masters', () => {
    const paused = (conditions, ...nodes) =>
      findingsIn([machineConfigFails, pool('master', conditions, { paused: true }), nodes])[0];

    it('is offered an unpause, at high risk', () => {
      const finding = paused([], node('a', inPool('master')));

      expect(finding.why).toContain('MachineConfigPool master is paused');
      expect(offerIn(finding, 'unpause-pool')).toMatchObject({ risk: 'high', refused: null });
    });

    it.each([
      ['is degraded', [condition('Degraded', 'True')], [node('a', inPool('master'))]],
      ['cannot be read', [], []],
      ['Bring a back', [], [cordoned('a', inPool('master'))]],
    ])('is refused it: %s', (reason, conditions, nodes) => {
      expect(offerIn(paused(conditions, nodes), 'unpause-pool').refused).toContain(reason);
    });
  });
});

describe('silent', () => {
  const rebooting = cordoned('a', {
    ...taking('master'),
    minutes: 25,
    ready: 'Unknown',
    readyFor: 18,
  });

  it.each([
    [
      'masters that reboot slowly',
      [working('machine-config'), updating('machine-config'), pool('master', UPDATING), rebooting],
    ],
    [
      'the same, after the operator has timed out',
      [machineConfigFails, pool('master', UPDATING), rebooting],
    ],
    [
      'an operator that rolls its pods for hours',
      [
        working('network'),
        updating('network'),
        pod('multus-1', 'a', { namespace: 'openshift-network', age: 4 }),
        node('a'),
      ],
    ],
    [
      'one operator after another',
      [
        working('dns'),
        updating('dns', 5),
        operator('network', [condition('Progressing', 'False', 6)], '4.17.2'),
      ],
    ],
    ['a pool whose nodes cannot be seen', [pool('worker', UPDATING)]],
    [
      'a node whose turn came 20 minutes ago',
      [pool('worker', [condition('Updating', 'True', 20)]), node('a', taking('worker'))],
    ],
    [
      'a long update without reboots',
      [
        pool('worker', UPDATING),
        node('a', taking('worker')),
        {
          apiVersion: 'v1',
          kind: 'Event',
          metadata: { name: 'e', namespace: 'default' },
          involvedObject: { kind: 'MachineConfigPool', name: 'worker' },
          reason: 'SetDesiredConfig',
          lastTimestamp: ago(1),
        },
      ],
    ],
    ['an upgrade whose operators cannot be seen', [working('dns')]],
    [
      'a failure of a few minutes',
      [failing('Cluster operator dns is degraded', undefined, 5), degraded('dns', 'x')],
    ],
    [
      'workers that are paused on purpose',
      [version([], { state: 'Completed' }), pool('worker', [], { paused: true })],
    ],
    [
      'a gate when no upgrade was asked for',
      [
        version([condition('Upgradeable', 'False', 900, { reason: 'AdminAckRequired' })], {
          state: 'Completed',
          desiredUpdate: {},
        }),
      ],
    ],
    [
      'a long drain that moves',
      [
        pool('worker', UPDATING),
        cordoned('a', taking('worker', DRAINING)),
        app('web', ['a', ['b', { state: 'pending', age: 1 }]]),
        node('b'),
        budget(
          'web',
          { minAvailable: 1 },
          {
            status: {
              observedGeneration: 1,
              disruptionsAllowed: 0,
              currentHealthy: 1,
              desiredHealthy: 1,
              expectedPods: 2,
              conditions: [condition('DisruptionAllowed', 'False', 1)],
            },
          },
        ),
      ],
    ],
  ])('%s', (_, objects) => {
    expect(findingsIn(objects)).toEqual([]);
  });
});

it('is silent on an up-to-date pool that says Updating because a node is cordoned', () => {
  const workers = pool('worker', UPDATING);
  const objects = [workers, cordoned('a', inPool('worker'))];
  expect(findingIn(objects).cause).toBe('config-pool-has-no-slot');

  workers.status.updatedMachineCount = workers.status.machineCount;
  expect(findingsIn(objects)).toEqual([]);
});
