import { describe, expect, it } from 'vitest';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { withBudgetsRecounted } from '../../src/diagnosis/drains/budget.ts';
import { evictionOf } from '../../src/diagnosis/drains/eviction.ts';
import { ago, findingIn, snapshotOf } from '../support/diagnose.ts';
import {
  app,
  autoscaler,
  budget,
  cordoned,
  node,
  ownedBy,
  pod,
  singleton,
  spentFor,
  twoNodes,
} from '../support/drains.ts';

describe('why the budget is spent', () => {
  it('follows 50% of 3 to the replacement that fits nowhere', () => {
    const finding = findingIn([
      cordoned('a'),
      node('b', { cpu: '1500m' }),
      app('web', ['a', 'b', [undefined, { age: 119 }]]),
      budget('web', { minAvailable: '50%' }),
    ]);

    expect(finding.why).toContain(
      'minAvailable 50% of 3 needs 2; 2 are healthy, and web-2 is Pending',
    );
    expect(finding.why).toMatch(/cpu/i);
    expect(finding.chain.at(-1)).toBe('Pod/shop/web-2');
  });

  it('follows it to a crashing sibling on another node', () => {
    const finding = findingIn([
      twoNodes(),
      app('web', ['a', ['b', { state: 'crashing' }]]),
      budget('web', { maxUnavailable: 1 }),
    ]);

    expect(finding.why).toContain(
      'maxUnavailable 1 of 2 needs 1; 1 is healthy, and web-1 is not ready',
    );
    expect(finding.why).toMatch(/crash/i);
  });

  it("follows it to a StatefulSet's pod that does not terminate", () => {
    const leaving = { deletionTimestamp: ago(100), finalizers: ['example.com/backup'] };
    const finding = findingIn([
      twoNodes(),
      app('db', ['a', ['b', leaving]], { kind: 'StatefulSet' }),
      budget('db', { maxUnavailable: 1 }),
    ]);

    expect(finding.why).toContain('db-1 is Terminating');
    expect(finding.why).toContain('example.com/backup');
  });

  it('is not silenced by a sibling that waits on purpose', () => {
    const gated = {
      spec: { schedulingGates: [{ name: 'example.com/quota' }] },
      status: { conditions: [] },
    };
    const finding = findingIn([
      twoNodes(),
      app('web', ['a', [undefined, gated]]),
      budget('web', { minAvailable: 1 }),
    ]);

    expect(finding.why).toContain('web-1 is Pending');
  });

  const failed = spentFor(200);
  Object.assign(failed.status.conditions[0], {
    reason: 'SyncFailed',
    message: 'found no controllers for pod "web-0"',
  });

  it.each([
    ['budget-single-replica', 'web has a single healthy replica', singleton()],
    [
      'budget-needs-all',
      'minAvailable 80% of 3 needs 3',
      [app('web', ['a', 'b', 'b']), budget('web', { minAvailable: '80%' })],
    ],
    [
      'budget-allows-none',
      'maxUnavailable 0 of 2 needs 2',
      [app('web', ['a', 'b']), budget('web', { maxUnavailable: 0 })],
    ],
    [
      'budget-at-autoscaler-floor',
      'web-hpa holds web at its minReplicas of 2',
      [app('web', ['a', 'b']), budget('web', { minAvailable: 2 }), autoscaler('web', 2, 9)],
    ],
    [
      'budget-lacks-replicas',
      '2 are healthy of 3 wanted',
      [app('web', ['a', 'b'], { replicas: 3 }), budget('web', { minAvailable: 2 })],
    ],
    [
      'budgets-overlap',
      'all and web-pdb',
      [
        app('web', ['a', 'b']),
        budget('web', { minAvailable: 0 }),
        budget('web', { minAvailable: 0, selector: {} }, { name: 'all' }),
      ],
    ],
    [
      'budget-uncomputable',
      'found no controllers',
      [app('web', ['a', 'b', 'b']), budget('web', { maxUnavailable: 1 }, failed)],
    ],
    [
      'budget-uncomputable',
      'no controller asks for bare',
      [pod('bare', 'a', { labels: { app: 'web' } }), budget('web', { maxUnavailable: 1 })],
    ],
    [
      'budget-uncomputable',
      'Job etl has no replica count',
      [
        pod('etl-x', 'a', {
          labels: { app: 'etl' },
          ownerReferences: ownedBy('Job', 'etl', 'batch/v1'),
        }),
        budget('etl', { minAvailable: '50%' }),
      ],
    ],
    [
      'budget-status-stale',
      'it counts 2 healthy, but 3 pods are Ready',
      [app('web', ['a', 'b', 'b']), budget('web', { minAvailable: 2 }, spentFor(200))],
    ],
    [
      'budget-unprocessed',
      'has not processed',
      [
        app('web', ['a', 'b', 'b']),
        budget('web', { minAvailable: 1 }, { ...spentFor(200), generation: 2 }),
      ],
    ],
  ])('%s: %s', (cause, words, objects) => {
    const finding = findingIn([twoNodes(), objects]);

    expect(finding.cause).toBe(cause);
    expect(finding.why).toContain(words);
  });

  it('goes by the status when a dump holds only the pods of the node', () => {
    const [, , pods] = app('web', ['a']);
    const finding = findingIn([
      twoNodes(),
      pods,
      budget('web', { minAvailable: 2 }, spentFor(200, { expectedPods: 2 })),
    ]);

    expect(finding.why).toContain('minAvailable needs 2, and web has only 2 replicas');
  });
});

describe('a budget and a Terminating pod', () => {
  it('says that changing the budget would do nothing, and offers no such change', () => {
    const leaving = { deletionTimestamp: ago(100), finalizers: ['example.com/backup'] };
    const finding = findingIn([twoNodes(), singleton({ pods: leaving })]);

    expect(finding.stuck).toContain('Node/a');
    expect(finding.why).toContain('Changing budget web-pdb would do nothing');
    expect(finding.remedies.filter(({ id }) => id.includes('budget'))).toEqual([]);
  });

  it.each([
    ['v1.28.11+rke2r1', true],
    ['v1.30.9+rke2r1', false],
    ['v1.28.11', false],
  ])("on %s, passes on the vendor's advice: %s", (version, advised) => {
    const warnings = findingIn([cordoned('a', { version }), singleton()]).warnings.join();

    expect(warnings.includes("the vendor's advice")).toBe(advised);
    expect(warnings.includes('the object has been modified')).toBe(advised);
  });
});

it('recounts budgets on an edited snapshot, so that a drain can be played through', () => {
  const counts = spentFor(200, { currentHealthy: 3, disruptionsAllowed: 1 });
  const before = snapshotOf([
    app('web', ['a', 'a', 'b']),
    budget('web', { minAvailable: '50%' }, counts),
  ]);
  const [first, second] = before.list(Pods);
  const after = withBudgetsRecounted(before.with([{ object: first, removed: true }]), 'shop');

  expect(evictionOf(second, before).allowed).toBe(true);
  expect(evictionOf(second, after)).toMatchObject({ allowed: false, why: 'spent' });
});
