import { describe, expect, it } from 'vitest';
import { warning } from '../support/deletions.ts';
import { ago, findingIn, findingsIn, findingsOn, snapshotOf } from '../support/diagnose.ts';
import {
  app,
  budget,
  cordoned,
  karpenterNode,
  node,
  pod,
  singleton,
  twoNodes,
} from '../support/drains.ts';
import { DEGRADED, DRAINING, pool, taking } from '../support/openshift.ts';

const leavingUntil = (minutesAgo, grace) =>
  pod('leaving', 'a', { deletionTimestamp: ago(minutesAgo), deletionGracePeriodSeconds: grace });

describe('a cordon in a dump of one namespace', () => {
  const objects = [cordoned('a'), node('b'), singleton()];

  it('is told as a drain, and the report says what is hidden', () => {
    const snapshot = snapshotOf(objects);

    expect(findingsOn(snapshot)).toMatchObject([{ cause: 'budget-single-replica' }]);
    expect(snapshot.blindSpots.get('cordon')).toMatch(/may only look drained.*-A/);
  });
});

describe('a drain that nothing dates', () => {
  const objects = [node('a', { spec: { unschedulable: true } }), node('b'), singleton()];

  it('is fresh while pods are still leaving', () => {
    expect(findingsIn([objects, leavingUntil(-1, 120)])).toEqual([]);
  });

  it('is as old as the newest pod that may have replaced an evicted one', () => {
    const replaced = (age) => app('api', ['b'], { pods: { age } });

    expect(findingsIn([objects, replaced(2)])).toEqual([]);
    expect(Date.parse(findingIn([objects, replaced(40)]).since)).toBe(Date.parse(ago(40)));
  });
});

describe('a cordoned node with evictable pods left', () => {
  const pods = [singleton(), app('free', ['a'])];
  const told = (reason) => warning(node('a'), reason, 'Eviction blocked');

  it('is being drained if AKS has quarantined it', () => {
    const labels = { 'kubernetes.azure.com/upgrade-status': 'Quarantined' };

    expect(findingIn([cordoned('a', { labels }), pods]).cause).toBe('budget-single-replica');
  });

  it('is being drained if a drainer has complained since the cordon', () => {
    const earlier = { ...told('Drain'), lastTimestamp: ago(130) };

    expect(findingIn([twoNodes(), pods, told('Drain')]).cause).toBe('budget-single-replica');
    expect(findingsIn([twoNodes(), pods, earlier])).toEqual([]);
  });

  it('is being drained if a budget has awaited a replacement ever since the cordon', () => {
    const replaced = (age) => [
      twoNodes(),
      app('web', ['a', ['b', { state: 'crashing', age }]]),
      budget('web', { minAvailable: 1 }),
      app('free', ['a']),
    ];

    expect(findingIn(replaced(119)).stuck).toContain('Node/a');
    expect(findingsIn(replaced(600))).toEqual([]);
  });

  it("does not take the kubelet's evictions for a drainer's", () => {
    expect(findingsIn([twoNodes(), pods, told('EvictionThresholdMet')])).toEqual([]);
  });
});

it('takes a protected pod that chose a cordoned node for no drain', () => {
  const spec = { tolerations: [{ operator: 'Exists' }] };

  expect(findingsIn([twoNodes(), singleton({ pods: { spec, age: 60 } })])).toEqual([]);
  expect(findingsIn([twoNodes(), singleton({ pods: { spec, age: 600 } })])).toHaveLength(1);
});

describe('a drain that waits out a grace period', () => {
  const WEEK = 7 * 24 * 60;
  const forAWeek = (minutesGone) => leavingUntil(minutesGone - WEEK, WEEK * 60);

  it('is reported after an hour if the end is days away', () => {
    expect(findingIn([twoNodes(), forAWeek(120)]).why).toContain(
      'terminationGracePeriodSeconds of 604800',
    );
    expect(findingsIn([twoNodes(), forAWeek(30)])).toEqual([]);
  });

  it('is silent in a scale-down', () => {
    expect(findingsIn([karpenterNode('a'), forAWeek(120)])).toEqual([]);
  });

  it('does not hide that it has degraded a MachineConfigPool', () => {
    const failed = { ...DRAINING, state: 'Degraded', reason: 'failed to drain node: a' };
    const finding = findingIn([
      pool('worker', DEGRADED),
      cordoned('a', taking('worker', failed)),
      leavingUntil(-120, 4 * 3600),
    ]);

    expect(finding.cause).toBe('drain-waits-out-grace');
  });
});
