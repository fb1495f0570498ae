import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { crashing, event, pending, placed, thing, worker } from '../support/pods.ts';

const nodeA = worker('a', { labels: { disk: 'ssd' } });
const expectCause = (objects, cause, why) =>
  expect(findingIn([nodeA, objects])).toMatchObject({ cause, why: expect.stringMatching(why) });

describe('a claim that does not bind', () => {
  const claim = (spec) =>
    thing('v1', 'PersistentVolumeClaim', 'data', {
      spec: {
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '5Gi' } },
        ...spec,
      },
      status: { phase: 'Pending' },
    });
  const storageClass = (provisioner, volumeBindingMode) =>
    thing('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner, volumeBindingMode }, null);
  const user = (said) =>
    pending('web', {
      said,
      spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    });
  const fast = claim({ storageClassName: 'fast' });
  const released = thing(
    'v1',
    'PersistentVolume',
    'pv',
    {
      spec: { storageClassName: 'fast', claimRef: { namespace: 'shop', name: 'data', uid: 'old' } },
      status: { phase: 'Released' },
    },
    null,
  );

  it.each([
    [
      'claim-missing',
      /data, which does not exist/,
      [user('0/1 nodes are available: persistentvolumeclaim "data" not found.')],
    ],
    [
      'storage-class-missing',
      /Did you mean fast\?/,
      [user(), claim({ storageClassName: 'fsat' }), storageClass('csi')],
    ],
    [
      'storage-class-missing',
      /fast, which does not exist/,
      [
        user(),
        fast,
        event(fast, 'ProvisioningFailed', 'storageclass.storage.k8s.io "fast" not found'),
      ],
    ],
    ['no-default-class', /no default StorageClass/, [user(), claim(), storageClass('csi')]],
    [
      'provisioner-silent',
      /ebs.csi.aws.com.*made no volume/,
      [user(), fast, storageClass('ebs.csi.aws.com')],
    ],
    [
      'provisioning-failed',
      /over quota/,
      [user(), fast, storageClass('csi'), event(fast, 'ProvisioningFailed', 'over quota')],
    ],
    [
      'no-volume-matches',
      /pv is Released/,
      [
        user(),
        fast,
        storageClass('kubernetes.io/no-provisioner', 'WaitForFirstConsumer'),
        released,
      ],
    ],
    [
      'named-volume-unusable',
      /gone does not exist/,
      [user(), claim({ volumeName: 'gone' }), released],
    ],
  ])('is told as %s', (cause, why, objects) => expectCause(objects, cause, why));

  describe('beside a hand-made volume', () => {
    const spec = {
      storageClassName: 'manual',
      capacity: { storage: '5Gi' },
      accessModes: ['ReadWriteOnce'],
    };
    const volume = thing(
      'v1',
      'PersistentVolume',
      'pv',
      { spec, status: { phase: 'Available' } },
      null,
    );

    it('is not blamed on a class that only the volume names', () => {
      const shared = claim({ storageClassName: 'manual', accessModes: ['ReadWriteMany'] });
      const objects = [user(), shared, volume, storageClass('csi')];
      expectCause(objects, 'no-volume-matches', /pv does not offer ReadWriteMany/);
    });

    it('is told that its selector rules the volume out', () => {
      const picky = claim({ storageClassName: 'manual', selector: { matchLabels: { a: 'b' } } });
      expectCause([user(), picky, volume, storageClass('csi')], 'no-volume-matches', /selector/);
    });

    it('is told that only the class differs', () => {
      expectCause([user(), claim(), volume], 'no-default-class', /pv has StorageClass "manual"/);
    });
  });

  it('is given longer while its provisioner only times out', () => {
    const slow = event(fast, 'ProvisioningFailed', 'rpc error: code = DeadlineExceeded desc = x');
    const after = (minutes) => [
      { ...fast, metadata: { ...fast.metadata, creationTimestamp: ago(minutes) } },
      pending('web', { minutes, spec: user().spec }),
      storageClass('csi'),
      slow,
    ];
    expect(findingsIn([nodeA, after(8)])).toEqual([]);
    expectCause(after(20), 'provisioning-slow', /timing out/);
  });

  it('is told by the error that a busy driver alternates with, while that is recent', () => {
    const failedAt = (minutes) => [
      fast,
      user(),
      storageClass('csi'),
      event(fast, 'ProvisioningFailed', 'rpc error: code = Aborted desc = pending'),
      event(fast, 'ProvisioningFailed', 'pool not found', minutes),
    ];
    expectCause(failedAt(6), 'provisioning-failed', /pool not found/);
    expectCause(failedAt(40), 'provisioning-slow', /Aborted/);
  });

  it('may be why the scheduler is silent, where claims cannot be seen', () => {
    const unanswered = (minutes) => pending('web', { minutes, said: null, spec: user().spec });
    expect(findingsIn([nodeA, unanswered(8)])).toEqual([]);
    expectCause(unanswered(20), 'scheduler-silent', /can bind is not to be seen/);
  });

  it("is followed to its own driver's crashing controller, and to no other", () => {
    const owner = thing('apps/v1', 'ReplicaSet', 'ebs-csi-controller-5d');
    const driver = placed('ebs-csi-controller-5d-x', 'a', { owner, status: crashing() });
    const whyWith = (name) => findingIn([nodeA, user(), fast, storageClass(name), driver]).why;
    expect(whyWith('ebs.csi.aws.com')).toContain('CrashLoopBackOff');
    expect(whyWith('efs.csi.aws.com')).not.toContain('CrashLoopBackOff');
  });

  it('is silent while it waits for its first pod', () => {
    expect(
      findingsIn([fast, storageClass('kubernetes.io/no-provisioner', 'WaitForFirstConsumer')]),
    ).toEqual([]);
  });

  it('names the class that it cannot see, when a pod waits', () => {
    const said = '0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.';
    expectCause([user(said), fast], 'claim-not-bound', /StorageClass fast.*unknown/);
  });

  it('blames no class that a dump leaves out', () => {
    expect(findingsIn([fast])).toEqual([]);
  });
});
