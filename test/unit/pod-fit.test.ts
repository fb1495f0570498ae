import { describe, expect, it } from 'vitest';
import { findingIn, findingsIn } from '../support/diagnose.ts';
import {
  apart,
  HOST,
  needing,
  pending,
  pendingDeployment,
  placed,
  thing,
  worker,
  ZONE,
} from '../support/pods.ts';

describe('a pod that fits no node', () => {
  const taint = (key, value) => ({ taints: [{ key, value, effect: 'NoSchedule' }] });
  const master = worker('master', { cpu: '64', ...taint('node-role.kubernetes.io/control-plane') });
  const selecting = (nodeSelector) => pending('web', { spec: { nodeSelector } });
  const zoned = [
    worker('a', { labels: { [ZONE]: 'a', disk: 'ssd' } }),
    worker('b', { labels: { [ZONE]: 'b', disk: 'hdd' } }),
  ];
  const onVolume = (zone) => [
    thing('v1', 'PersistentVolumeClaim', 'data', {
      spec: { volumeName: 'pv' },
      status: { phase: 'Bound' },
    }),
    thing(
      'v1',
      'PersistentVolume',
      'pv',
      {
        spec: {
          nodeAffinity: {
            required: {
              nodeSelectorTerms: [
                { matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] },
              ],
            },
          },
        },
      },
      null,
    ),
  ];
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const port = { container: { ports: [{ containerPort: 80, hostPort: 443 }] } };
  const labelSelector = { matchLabels: { app: 'web' } };
  const labels = { app: 'web' };

  it.each([
    [
      'a misspelt value',
      'no-node-has-label',
      /disk=sdd.*Did you mean disk=(ssd|hdd)\?/,
      [zoned, selecting({ disk: 'sdd' })],
    ],
    [
      'a retired key',
      'no-node-has-label',
      /Did you mean topology.kubernetes.io\/zone=a\?/,
      [zoned, selecting({ 'failure-domain.beta.kubernetes.io/zone': 'a' })],
    ],
    [
      'a value like no other',
      'no-node-has-label',
      /Its values are hdd and ssd\.$/,
      [
        zoned,
        pending('web', { spec: needing({ key: 'disk', operator: 'In', values: ['optane'] }) }),
      ],
    ],
    [
      'labels that never meet',
      'impossible-together',
      /with topology.kubernetes.io\/zone=b \(on 1\) and disk=ssd \(on 1\)\. Each/,
      [zoned, selecting({ 'kubernetes.io/os': 'linux', [ZONE]: 'b', disk: 'ssd' })],
    ],
    [
      'a selector against its volume',
      'impossible-together',
      /zone=b for its volume data.*disk=ssd/,
      [zoned, onVolume('b'), pending('web', { spec: { volumes, nodeSelector: { disk: 'ssd' } } })],
    ],
    [
      'a volume in an empty zone',
      'volume-out-of-reach',
      /claim data .*zone=c/,
      [zoned, onVolume('c'), pending('web', { spec: { volumes } })],
    ],
    [
      'a full node in its volume zone',
      'nodes-full',
      /zone=b \(its volume's node affinity\) has that much free.* b, has 1 of 4 cpu free/,
      [
        zoned,
        onVolume('b'),
        placed('big', 'b', { requests: { cpu: '3' } }),
        pending('web', { requests: { cpu: '2' }, spec: { volumes } }),
      ],
    ],
    [
      'a taint on the nodes it selects',
      'taint-not-tolerated',
      /gpu-1 has the untolerated taint team=ml:NoSchedule.*only use nodes with pool=gpu/,
      [
        zoned,
        worker('gpu-1', { labels: { pool: 'gpu' }, ...taint('team', 'ml') }),
        selecting({ pool: 'gpu' }),
      ],
    ],
    [
      'a device that no node offers',
      'resource-not-offered',
      /no node offers it \(Insufficient nvidia.com\/gpu/,
      [zoned, pending('web', { requests: { 'nvidia.com/gpu': '1' } })],
    ],
    [
      'a request that only the control plane could hold',
      'request-exceeds-nodes',
      /requests 16 cpu.* a has only 4 cpu allocatable\.$/,
      [master, zoned, pending('web', { requests: { cpu: '16' } })],
    ],
    [
      'a cordon',
      'nodes-cordoned',
      /a is cordoned/,
      [master, worker('a', { spec: { unschedulable: true } }), pending('web')],
    ],
    [
      'disk pressure',
      'nodes-unhealthy',
      /a has DiskPressure/,
      [master, worker('a', taint('node.kubernetes.io/disk-pressure')), pending('web')],
    ],
    [
      'a host port',
      'host-port-taken',
      /443\/TCP taken by ingress/,
      [worker('a'), placed('ingress', 'a', port), pending('web', port)],
    ],
    [
      'its own replica, with the spare node cordoned',
      'anti-affinity-unmet',
      /a runs web-1 \(anti-affinity\)\. Elsewhere, b is cordoned/,
      [
        worker('a'),
        worker('b', { spec: { unschedulable: true } }),
        placed('web-1', 'a', { labels, spec: apart('web') }),
        pending('web', { spec: apart('web') }),
      ],
    ],
    [
      "another pod's rule",
      'anti-affinity-unmet',
      /running pod's own rule excludes app=web: a runs db/,
      [worker('a'), placed('db', 'a', { spec: apart('web') }), pending('web')],
    ],
    [
      'a partner that does not run',
      'pod-affinity-unmet',
      /no pod with app=db is placed anywhere/,
      [
        zoned,
        pending('web', {
          spec: { affinity: { podAffinity: apart('db').affinity.podAntiAffinity } },
        }),
      ],
    ],
    [
      'a spread that counts the control plane',
      'spread-unmet',
      /a has 1, master has 0/,
      [
        master,
        worker('a'),
        placed('web-1', 'a', { labels }),
        pending('web', {
          spec: {
            topologySpreadConstraints: [
              { topologyKey: HOST, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector },
            ],
          },
        }),
      ],
    ],
  ])('names %s', (_, cause, why, objects) => {
    expect(findingIn(objects)).toMatchObject({ cause, why: expect.stringMatching(why) });
  });

  it('tells every obstacle on the nearest node, and the change that clears them', () => {
    const { why, steps } = findingIn([
      worker('a', taint('team', 'ml')),
      placed('big', 'a', { requests: { cpu: '3500m' }, ...port }),
      pending('web', { requests: { cpu: '1' }, ...port }),
    ]);
    expect(why).toMatch(/team=ml.*443\/TCP.*500m of 4 cpu free/);
    expect(steps[1].text).toMatch(
      /tolerate team=ml.*another host port.*lower the cpu request to 500m/,
    );
  });

  it('follows to the dead node that it would fit', () => {
    const dead = worker('b', taint('node.kubernetes.io/unreachable'));
    dead.status.conditions = [{ type: 'Ready', status: 'Unknown' }];
    const big = { requests: { cpu: '3' } };
    expect(
      findingIn([worker('a'), dead, placed('big', 'a', big), pending('web', big)]).chain,
    ).toEqual(['Pod/shop/web', 'Node/b']);
  });

  it('makes one finding of 300 pods from 30 workloads in a full cluster', () => {
    const workloads = Array.from({ length: 30 }, (_, at) =>
      pendingDeployment(`app${at}`, { replicas: 10, requests: { cpu: `${1000 + at}m` } }),
    );
    const { title, stuck } = findingIn([
      worker('a'),
      placed('big', 'a', { requests: { cpu: '4' } }),
      workloads,
    ]);
    expect(title).toBe('300 pods are stuck in Pending');
    expect(stuck).toHaveLength(300);
  });

  it('keeps different reasons apart', () => {
    expect(
      findingsIn([zoned, selecting({ disk: 'sdd' }), pending('huge', { requests: { cpu: '99' } })]),
    ).toHaveLength(2);
  });

  it.each([
    [
      'no nodes',
      [],
      '0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient cpu.',
      /2 Insufficient cpu \(it needs 2\); 1 node/,
    ],
    [
      "none of the other namespaces' pods",
      zoned,
      '0/2 nodes are available: 2 Insufficient cpu.',
      /Insufficient cpu/,
    ],
    [
      'only some nodes',
      [master],
      '0/9 nodes are available: 1 node(s) had untolerated taint(s), 8 Insufficient cpu.',
      /8 Insufficient cpu/,
    ],
    [
      'no attach limits',
      zoned,
      '0/2 nodes are available: 2 node(s) exceed max volume count.',
      /max volume count/,
    ],
  ])("takes the scheduler's word in a dump with %s", (_, nodes, said, why) => {
    expect(findingIn([nodes, pending('web', { said, requests: { cpu: '2' } })]).why).toMatch(why);
  });

  it.each([
    [
      'a gate',
      { said: null, minutes: 90, spec: { schedulingGates: [{ name: 'example.com/approval' }] } },
      /gate example.com\/approval/,
    ],
    [
      'an unknown scheduler',
      { said: null, spec: { schedulerName: 'gpu-sched' } },
      /schedulerName is gpu-sched/,
    ],
    ['a silent default scheduler', { said: null }, /kube-scheduler/],
  ])('names %s', (_, options, why) => {
    expect(findingIn([zoned, pending('web', options)]).why).toMatch(why);
  });

  it.each([
    ['has only just been created', { minutes: 2, requests: { cpu: '99' } }],
    [
      'waits in a Kueue queue',
      { minutes: 600, spec: { schedulingGates: [{ name: 'kueue.x-k8s.io/admission' }] } },
    ],
    [
      'holds spare capacity',
      { image: 'registry.k8s.io/pause:3.9', requests: { cpu: '99' }, spec: { priority: -10 } },
    ],
  ])('is silent about one that %s', (_, options) => {
    expect(findingsIn([zoned, pending('web', options)])).toEqual([]);
  });
});
