import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { pending, placed } from '../support/pods.ts';
import {
  app,
  bootingClaim,
  condition,
  event,
  filled,
  machine,
  nominated,
  POD,
  pool,
  running,
  systemNode,
  TYPE,
} from '../support/provisioning.ts';

describe('a cluster that is at its limit on purpose', () => {
  const spec = { restartPolicy: 'Never' };
  function runnersWithLastTurn(minutes) {
    const turn = running('node-1');
    turn.status.conditions = [condition('PodScheduled', 'True', '', '', minutes)];
    const pods = [{}, turn];
    return [
      machine('node-1', { pool: 'general' }),
      app('api', { requests: { cpu: 3 }, spec, pods }),
    ];
  }

  it.each([
    ['pool-limit-reached', pool('general', { limits: { cpu: 4 } })],
    ['node-group-at-maximum', event(POD, 'NotTriggerScaleUp', '1 max node group size reached')],
  ])('is silent while its batch pods take turns, and then reports %s', (cause, limit) => {
    expect(findingsIn([runnersWithLastTurn(3), limit])).toEqual([]);
    expect(findingIn([runnersWithLastTurn(50), limit]).cause).toBe(cause);
  });
});

describe('a machine that is on its way', () => {
  it('may take longer to boot if it is bare metal', () => {
    const booting = (type, minutes) => {
      const claim = bootingClaim('general-a', minutes);
      claim.metadata.labels[TYPE] = type;
      return [pool(), systemNode(), app('api', { minutes }), claim];
    };
    expect(findingsIn(booting('m5.large', 12))).toHaveLength(1);
    expect(findingsIn(booting('m5.metal', 12))).toEqual([]);
    expect(findingIn(booting('m5.metal', 25)).cause).toBe('machine-never-joins');
  });

  it('is known by its claim alone, in a dump without pools or events', () => {
    const young = app('api', { minutes: 7 });
    expect(findingsIn([systemNode(), young, bootingClaim('general-a', 2)])).toEqual([]);
  });

  it('is not late for the time that its pod spent in a queue', () => {
    const booting = (labels) => [
      [pool(), systemNode(), app('api', { labels }), bootingClaim('general-a', 2)],
      [event(POD, 'FailedScheduling', '0/1 nodes are available.'), nominated('general-a')],
    ];
    expect(findingsIn(booting({}))).toHaveLength(1);
    expect(findingsIn(booting({ 'kueue.x-k8s.io/managed': 'true' }))).toEqual([]);
  });

  it('may install its GPU driver, if it looks like a GPU node', () => {
    const added = (minutes, labels) => [
      app('api', { requests: { 'nvidia.com/gpu': 1 } }),
      machine('new', { labels, metadata: { creationTimestamp: ago(minutes) } }),
    ];
    const gpu = { 'cloud.google.com/gke-accelerator': 'nvidia-l4' };
    expect(findingsIn(added(6, gpu))).toEqual([]);
    expect(findingIn(added(6, {})).cause).toBe('resource-not-offered');
    expect(findingIn(added(20, gpu)).cause).toBe('resource-not-offered');
  });
});

it('a pod may wait for its predecessor to use up its grace period', () => {
  const beside = (metadata) => [
    machine('node-1'),
    app('api', { requests: { cpu: 3 }, pods: [{}, { ...running('node-1'), metadata }] }),
  ];
  expect(findingsIn(beside({}))).toHaveLength(1);
  expect(findingsIn(beside({ deletionTimestamp: ago(-40) }))).toEqual([]);
});

describe('a pod in a queue', () => {
  const full = filled('node-1', { pool: undefined });

  it('is silent behind queued provisioning, until its request fails', () => {
    const annotations = {
      'autoscaling.x-k8s.io/provisioning-class-name': 'queued-provisioning.gke.io',
    };
    const queued = app('api', { pods: [{ metadata: { annotations } }] });
    const failed = event(POD, 'IgnoredInScaleUp', 'ProvisioningRequest shop/a is in Failed state.');
    expect(findingsIn([full, queued])).toEqual([]);
    expect(findingsIn([full, queued, failed])).toHaveLength(1);
  });

  it('is told as one of a gang, after half an hour', () => {
    const gang = (minutes) => {
      const said = '3/3 tasks in gang unschedulable: pod group is not ready, 3 minAvailable';
      const conditions = [condition('PodScheduled', 'False', 'Unschedulable', said, minutes)];
      return [full, app('api', { pods: [{ status: { phase: 'Pending', conditions } }] })];
    };
    expect(findingsIn(gang(20))).toEqual([]);
    expect(findingIn(gang(40)).why).toMatch(/gang.*3 minAvailable.*Insufficient cpu/);
  });
});

it('batch pods take turns in a dump without nodes too', () => {
  const batch = { requests: { cpu: '3' }, spec: { restartPolicy: 'Never' } };
  const next = pending('next', { ...batch, said: '0/1 nodes are available: 1 Insufficient cpu.' });
  const lastPlaced = (minutes) => findingsIn([next, placed('last', 'a', { ...batch, minutes })]);
  expect(lastPlaced(4)).toEqual([]);
  expect(lastPlaced(50)).toMatchObject([{ cause: 'scheduler-refuses' }]);
});
