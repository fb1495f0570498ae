import { describe, expect, it } from 'vitest';
import { Nodes } from '../../src/cluster/objects/node.ts';
import { whyKept } from '../../src/remedies/deletions/finalizer-guards.ts';
import { claim, deleted, node, object, ownedBy, pod, volume } from '../support/deletions.ts';
import { findingsIn, offerIn, snapshotOf } from '../support/diagnose.ts';
import { OPTED_OUT } from '../support/hazards.ts';
import { cluster, old, queue } from '../support/old-namespace.ts';

const offer = (id, ...objects) => offerIn(findingsIn([cluster, objects])[0], id);
const held = (raw, finalizer = 'kubernetes.io/pvc-protection') =>
  deleted(raw, { finalizers: [finalizer] });

describe('deleting a finished pod', () => {
  const data = held(claim('shop/data'));
  const done = pod('shop/import', 'a', { claim: 'data', phase: 'Succeeded' });

  it('names every deleted claim that goes with it', () => {
    const both = structuredClone(done);
    both.spec.volumes.push({ name: 'more', persistentVolumeClaim: { claimName: 'ledger' } });
    const ledger = claim('shop/ledger', 'pv-2');
    const planWith = (other) =>
      offer('delete-finished-pod', data, other, volume('pv-2', 'shop/ledger'), both).plan;

    expect(planWith(ledger).attest).toBe('Claim data was meant to be deleted.');
    expect(planWith(held(ledger))).toMatchObject({
      effect: expect.stringMatching(/ledger.*the data on it will be deleted/),
      attest: expect.stringContaining('data and ledger'),
    });
  });

  it('is refused when the claim opts out', () => {
    const marked = { ...data, metadata: { ...data.metadata, ...OPTED_OUT } };

    expect(offer('delete-finished-pod', marked, done).refused).toMatch(/opts out/);
  });
});

describe('removing a finalizer', () => {
  const BACKUP = 'backup.example.com/last-copy';

  it("says that a claim's data goes with it", () => {
    const { plan } = offer(
      'remove-finalizer',
      held(claim('shop/data'), BACKUP),
      volume('pv-1', 'shop/data'),
    );

    expect(plan.effect).toMatch(/the data on it will be deleted/);
  });

  it('names the workloads and claims that go with their owner', () => {
    const metadata = ownedBy('Queue', 'mail', 'queues.example.com/v1');
    const brokers = object('apps/v1', 'StatefulSet', 'old/brokers', {
      metadata,
      spec: { replicas: 0 },
    });
    const effectWith = (...owned) =>
      offer('remove-finalizer', old, queue('mail'), owned).plan.effect;

    expect(effectWith(brokers)).toMatch(/deletes .*StatefulSet brokers/);
    expect(effectWith()).not.toMatch(/deletes/);
  });

  it('is refused for a Node whose kubelet still runs pods', () => {
    const refusalFor = (ready) => {
      const snapshot = snapshotOf([held(node('c', ready), BACKUP), pod('shop/db', 'c')]);
      return whyKept(BACKUP, snapshot.get(Nodes, 'c'), snapshot);
    };

    expect(refusalFor('True')).toMatch(/db would be deleted without a drain/);
    expect(refusalFor('Unknown')).toBeUndefined();
  });
});
