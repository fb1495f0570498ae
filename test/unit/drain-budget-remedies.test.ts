import { describe, expect, it } from 'vitest';
import { ago, findingsOn, library, offerIn, snapshotOf } from '../support/diagnose.ts';
import { changesOf, closed, crashing, offerOf, operated } from '../support/drain-offers.ts';
import { app, budget, node, none, pod, singleton, twoNodes } from '../support/drains.ts';
import { OPTED_OUT, unableToRead } from '../support/hazards.ts';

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
    ['Pod/shop/db-0, its owner', [app('db', three, { metadata: OPTED_OUT }), closed('db')]],
    ['is no majority', [app('db', [held, 'b', ['b', crashing]], stateful), closed('db')]],
  ])('a budget of which it says: %s', (reason, objects) => {
    expect(offerOf(id, [twoNodes(), objects]).refused).toContain(reason);
  });

  it('a budget whose workload cannot be read, as that may be marked as a quorum', () => {
    const snapshot = unableToRead('StatefulSet', [
      twoNodes(),
      app('db', three, stateful),
      budget('db', { minAvailable: 3 }),
    ]);
    const finding = findingsOn(snapshot).find(({ stuck }) => stuck.includes('Node/a'));

    expect(offerIn(finding, id).refused).toContain('StatefulSets cannot be read');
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
