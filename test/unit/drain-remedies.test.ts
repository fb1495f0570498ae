import { describe, expect, it } from 'vitest';
import { abandonDrain } from '../../src/remedies/drains/abandon-drain.ts';
import { ago, findingsOn, offerIn, snapshotOf } from '../support/diagnose.ts';
import { changesOf, crashing, offerOf, operated } from '../support/drain-offers.ts';
import {
  app,
  autoscaler,
  budget,
  cordoned,
  karpenterNode,
  node,
  ownedBy,
  pod,
  PROTECTED,
  singleton,
  twoNodes,
} from '../support/drains.ts';
import { OPTED_OUT } from '../support/hazards.ts';

describe('add-replica', () => {
  const offer = (...objects) => offerOf('add-replica', [twoNodes(), objects]);
  const claim = (mode) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'shop' },
    spec: { accessModes: [mode] },
    status: { phase: 'Bound' },
  });
  const mounting = {
    pods: { spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] } },
  };

  it('adds as few as open the budget, for a while', () => {
    const one = offer(singleton());
    const two = offer(app('web', ['a', 'b']), budget('web', { minAvailable: '75%' }));

    expect(changesOf(one)).toEqual([['web', 'replicas', 2]]);
    expect(one.plan.effect).toContain('There is room on b');
    expect(one.plan.temporary).toEqual({ subject: 'shop/web-pdb on a', forMs: 3_600_000 });
    expect(changesOf(two)).toEqual([['web', 'replicas', 4]]);
  });

  it("raises an autoscaler's floor in place of the replicas", () => {
    expect(changesOf(offer(singleton(), autoscaler('web', 1, 5)))).toEqual([
      ['web-hpa', 'minReplicas', 2],
    ]);
  });

  it('refuses on a live cluster whose autoscalers cannot be read', () => {
    const snapshot = Object.defineProperty(snapshotOf([twoNodes(), singleton()]), 'origin', {
      value: 'live',
    });

    expect(offerIn(findingsOn(snapshot)[0], 'add-replica').refused).toContain(
      'Autoscalers cannot be read',
    );
  });

  it('accepts a claim that several nodes can use', () => {
    expect(offer(singleton(mounting), claim('ReadWriteMany')).refused).toBeNull();
  });

  it.each([
    [
      'would fare no better',
      [app('web', ['a', ['b', crashing]]), budget('web', { minAvailable: 1 })],
    ],
    ['no Deployment', singleton({ kind: 'StatefulSet' })],
    ['Cluster orders sets the replicas', singleton({ metadata: operated })],
    [
      'Cluster orders owns budget',
      [app('web', ['a']), budget('web', { minAvailable: 1 }, operated)],
    ],
    ['Recreate', singleton({ spec: { strategy: { type: 'Recreate' } } })],
    ['Claim data', [singleton(mounting), claim('ReadWriteOnce')]],
    ['Claim data', singleton(mounting)],
    ['Even with three more', [app('web', ['a']), budget('web', { minAvailable: '95%' })]],
    ['No other node has room', [singleton(), app('filler', ['b', 'b', 'b', 'b'])]],
    [
      'No other node has room',
      [app('web', ['a', 'a']), budget('web', { minAvailable: 2 }), app('filler', ['b', 'b', 'b'])],
    ],
    ['opts out', [singleton({ metadata: OPTED_OUT }), autoscaler('web', 1, 5)]],
    ['at most 1 replica', [singleton(), autoscaler('web', 1, 1)]],
    [
      'ScaledObject web owns autoscaler',
      [
        singleton(),
        autoscaler('web', 1, 5, {
          ownerReferences: ownedBy('ScaledObject', 'web', 'keda.sh/v1alpha1'),
        }),
      ],
    ],
  ])('refuses: %s', (reason, objects) => {
    expect(offer(objects).refused).toContain(reason);
  });
});

describe('abandon-drain', () => {
  const offer = (options) =>
    offerOf('abandon-drain', [cordoned('a', options), node('b'), singleton()]);

  it('refuses a node that is not Ready', () => {
    const object = cordoned('a', { ready: 'False' });

    expect(
      abandonDrain.plan({ link: { object }, snapshot: snapshotOf([object]) }).refused,
    ).toContain('not Ready');
  });

  it('uncordons, and warns of a drain that is still running', () => {
    expect(changesOf(offer())).toEqual([['a', 'unschedulable', undefined]]);
    expect(offer().plan.effect).toContain('Stop any running kubectl drain');
  });

  it.each([
    [
      'kured runs this drain',
      { annotations: { 'weave.works/kured-reboot-in-progress': ago(120) } },
    ],
    ['Machine m, which cannot be read', { annotations: { 'cluster.x-k8s.io/machine': 'm' } }],
    ['being deleted', { deletionTimestamp: ago(1) }],
  ])('refuses: %s', (reason, options) => {
    expect(offer(options).refused).toContain(reason);
  });
});

describe('allow-disruption', () => {
  const offer = (...objects) => offerOf('allow-disruption', [karpenterNode('a'), objects]);

  it('removes the annotation, at high risk', () => {
    const allowed = offer(app('web', ['a'], { pods: PROTECTED }));

    expect(changesOf(allowed)).toEqual([['web-0', 'karpenter.sh/do-not-disrupt', undefined]]);
    expect(allowed).toMatchObject({ risk: 'high', plan: { irreversible: true } });
  });

  it('promises no new pod of a Job, which may fail instead', () => {
    const ownerReferences = ownedBy('Job', 'train', 'batch/v1');

    expect(offer(pod('train-x', 'a', { ...PROTECTED, ownerReferences })).plan.effect).toContain(
      'can fail Job train',
    );
  });

  it('refuses for a pod that nothing would recreate, or that a budget holds too', () => {
    expect(offer(pod('bare', 'a', PROTECTED)).refused).toContain('nothing would recreate it');
    expect(offer(singleton({ pods: PROTECTED })).refused).toContain('web-pdb would still refuse');
  });
});
