import { describe, expect, it } from 'vitest';
import { ago, findingsIn, findingsOn, library, offerIn, snapshotOf } from '../support/diagnose.ts';
import {
  app,
  autoscaler,
  budget,
  cordoned,
  karpenterNode,
  node,
  none,
  ownedBy,
  pod,
  PROTECTED,
  singleton,
  twoNodes,
} from '../support/drains.ts';

const offerOf = (id, objects) =>
  offerIn(
    findingsIn(objects).find(({ stuck }) => stuck.includes('Node/a')),
    id,
  );
const changesOf = ({ plan }) =>
  plan.writes.flatMap(({ target, changes }) =>
    changes.map(({ path, to }) => [target.name, path.at(-1), to]),
  );

const crashing = { state: 'crashing' };
const operated = { ownerReferences: ownedBy('Cluster', 'orders', 'postgresql.cnpg.io/v1') };
const closed = (name, metadata) => budget(name, { maxUnavailable: 0 }, metadata);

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

describe('relax-budget', () => {
  const offer = (...objects) => offerOf('relax-budget', [twoNodes(), objects]);

  it('gives up one pod when replacements can pay for the others', () => {
    const relaxed = offer(app('web', ['a', 'a', 'b', 'b']), closed('web'));

    expect(changesOf(relaxed)).toEqual([['web-pdb', 'maxUnavailable', 1]]);
    expect(relaxed.plan.effect).toContain(
      '3 of 4 replicas will be left running until a replacement is Ready',
    );
  });

  it('gives up every pod on the node when none can be replaced, and says so', () => {
    const relaxed = offer(
      app('web', ['a', 'a', 'b', 'b', 'b', 'b']),
      budget('web', { minAvailable: '100%' }),
    );

    expect(changesOf(relaxed)).toEqual([['web-pdb', 'minAvailable', 4]]);
    expect(relaxed.plan.effect).toContain(
      '4 of 6 replicas will be left running, and it may stay so',
    );
  });

  it('turns a budget that cannot be computed into a whole number', () => {
    const bare = ['a', 'b', 'b'].map((on, at) => pod(`bare-${at}`, on, { labels: { app: 'web' } }));
    const relaxed = offer(bare, budget('web', { maxUnavailable: 1 }));

    expect(changesOf(relaxed)).toEqual([
      ['web-pdb', 'minAvailable', 2],
      ['web-pdb', 'maxUnavailable', undefined],
    ]);
    expect(relaxed.plan.effect).toContain('Nothing will recreate bare-0');
  });

  it('relaxes for a StatefulSet that keeps its majority', () => {
    expect(
      offer(app('db', ['a', 'b', 'b'], { kind: 'StatefulSet' }), closed('db')).refused,
    ).toBeNull();
  });

  it('does not take a Deployment that talks to a quorum system for one', () => {
    expect(
      offer(app('ui', ['a', 'b'], { pods: { image: 'example/vault:1' } }), closed('ui')).refused,
    ).toBeNull();
  });

  it('never leaves no replica', () => {
    expect(offer(singleton()).refused).toContain('No healthy replica would be left');
  });

  it('is not offered for overlapping budgets', () => {
    expect(
      offer(app('web', ['a', 'b']), closed('web'), closed('web', { name: 'again' })),
    ).toBeUndefined();
  });
});

describe('open-budget', () => {
  it('is high risk, and says that nothing will be left', () => {
    const opened = offerOf('open-budget', [twoNodes(), app('web', ['a']), closed('web')]);

    expect(opened.risk).toBe('high');
    expect(changesOf(opened)).toEqual([
      ['web-pdb', 'minAvailable', 0],
      ['web-pdb', 'maxUnavailable', undefined],
    ]);
    expect(opened.plan.effect).toContain('0 of 1 replica will be left');
    expect(opened.plan.attest).toContain('may go down completely');
  });

  it('lets unready pods go too, which minAvailable 0 alone would hold', () => {
    const opened = offerOf('open-budget', [
      twoNodes(),
      app('web', ['a', ['a', crashing]]),
      closed('web'),
    ]);

    expect(changesOf(opened)).toContainEqual([
      'web-pdb',
      'unhealthyPodEvictionPolicy',
      'AlwaysAllow',
    ]);
  });
});

describe('evict-unhealthy', () => {
  const offer = (places) =>
    offerOf('evict-unhealthy', [twoNodes(), app('web', places), closed('web')]);

  it('lets the unready pod go', () => {
    expect(changesOf(offer([['a', crashing], 'b']))).toEqual([
      ['web-pdb', 'unhealthyPodEvictionPolicy', 'AlwaysAllow'],
    ]);
  });

  it('refuses when a healthy pod would still be held', () => {
    expect(offer([['a', crashing], 'a']).refused).toContain('still hold the drain, for web-1');
  });

  it('is not offered when the unready pod is elsewhere', () => {
    expect(offer(['a', ['b', crashing]])).toBeUndefined();
  });
});

describe.each([
  ['relax-budget', 'a'],
  ['open-budget', 'a'],
  ['evict-unhealthy', ['a', crashing]],
])('%s leaves alone', (id, held) => {
  const stateful = { kind: 'StatefulSet' };
  const three = [held, 'b', 'b'];

  it.each([
    ['Cluster orders owns budget', [app('db', three), closed('db', operated)]],
    [
      'db-operator owns budget',
      [
        app('db', three),
        closed('db', { labels: { 'app.kubernetes.io/managed-by': 'db-operator' } }),
      ],
    ],
    [
      'its pods run zookeeper',
      [
        app('db', three, { ...stateful, pods: { image: 'confluentinc/cp-zookeeper:7.6' } }),
        closed('db'),
      ],
    ],
    [
      'says unstick.io/quorum',
      [app('db', three), closed('db', { annotations: { 'unstick.io/quorum': 'true' } })],
    ],
    ['is no majority', [app('db', [held, 'b', ['b', crashing]], stateful), closed('db')]],
  ])('a budget of which it says: %s', (reason, objects) => {
    expect(offerOf(id, [twoNodes(), objects]).refused).toContain(reason);
  });
});

describe('abandon-drain', () => {
  const offer = (options) =>
    offerOf('abandon-drain', [cordoned('a', options), node('b'), singleton()]);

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

  it('refuses for a pod that nothing would recreate, or that a budget holds too', () => {
    expect(offer(pod('bare', 'a', PROTECTED)).refused).toContain('nothing would recreate it');
    expect(offer(singleton({ pods: PROTECTED })).refused).toContain('web-pdb would still refuse');
  });
});

describe('a temporary change', () => {
  const rule = budget('web', { minAvailable: 1 });

  it.each([
    ['while the pod is on the node', false, [twoNodes(), singleton()]],
    ['when nodes cannot be read', false, singleton()],
    ['when pods cannot be read', false, [twoNodes(), rule]],
    ['when budgets cannot be read', false, [twoNodes(), app('web', ['a'])]],
    [
      'once the pod is evicted',
      true,
      [twoNodes(), singleton({ pods: { deletionTimestamp: ago(-1) } })],
    ],
    [
      'while only other pods remain',
      true,
      [twoNodes(), app('web', ['b']), rule, app('other', ['a'])],
    ],
    ['once the node is uncordoned', true, [node('a'), singleton()]],
    ['once the node is gone', true, [none('v1', 'Node'), singleton()]],
  ])('%s is over: %s', (_, over, objects) => {
    expect(library.remedy('relax-budget').isOver('shop/web-pdb on a', snapshotOf(objects))).toBe(
      over,
    );
  });
});
