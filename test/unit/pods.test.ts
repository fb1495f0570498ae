import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import {
  crashing,
  event,
  pending,
  placed,
  thing,
  waiting,
  worker,
  workload,
} from '../support/pods.ts';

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

describe('a scheduled pod that does not start', () => {
  const image = 'ghcr.io/shop/web:2';
  const stuck = (reason, message, options) =>
    placed('web', 'a', { image, status: waiting(reason, message), ...options });
  const backingOff = stuck('ImagePullBackOff', `Back-off pulling image "${image}"`);
  const pull = (error) => [
    backingOff,
    event(
      backingOff,
      'Failed',
      `Failed to pull image "${image}": rpc error: code = Unknown desc = ${error}`,
    ),
  ];
  const creating = stuck('ContainerCreating');
  const initialising = (status, minutes) =>
    placed('web', 'a', {
      minutes,
      spec: { initContainers: [{ name: 'main' }] },
      status: { phase: 'Pending', initContainerStatuses: status },
    });

  it.each([
    ['image-not-found', /ghcr.io\/shop\/web:2/, pull('manifest unknown')],
    ['image-pull-denied', /ghcr.io refuses/, pull('failed to authorize: 401 Unauthorized')],
    ['registry-rate-limit', /rate limit of ghcr.io/, pull('429 Too Many Requests')],
    ['registry-unreachable', /no such host/, pull('dial tcp: lookup ghcr.io: no such host')],
    ['image-pull-failing', /\(ImagePullBackOff\)\.$/, backingOff],
    [
      'config-missing',
      /Secret db, which does not exist/,
      stuck('CreateContainerConfigError', 'secret "db" not found'),
    ],
    [
      'config-missing',
      /ConfigMap app, which has no key URL/,
      stuck('CreateContainerConfigError', "couldn't find key URL in ConfigMap shop/app"),
    ],
    [
      'config-missing',
      /ConfigMap app/,
      [
        creating,
        event(creating, 'FailedMount', 'Unable to attach or mount volumes: timed out'),
        event(
          creating,
          'FailedMount',
          'MountVolume.SetUp failed for volume "v" : configmap "app" not found',
          2,
        ),
      ],
    ],
    [
      'config-missing',
      /ConfigMap app/,
      [
        stuck('ContainerCreating', '', {
          spec: { volumes: [{ name: 'v', configMap: { name: 'app' } }] },
        }),
        thing('v1', 'ConfigMap', 'other'),
      ],
    ],
    [
      'container-not-created',
      /runAsNonRoot/,
      stuck('CreateContainerConfigError', 'container has runAsNonRoot and image will run as root'),
    ],
    [
      'mount-failing',
      /volume nfs.*access denied/,
      [
        creating,
        event(
          creating,
          'FailedMount',
          'MountVolume.SetUp failed for volume "nfs" : access denied by server',
        ),
      ],
    ],
    [
      'multi-attach-reported',
      /pv-1.*for web-old/,
      [
        creating,
        event(
          creating,
          'FailedAttachVolume',
          'Multi-Attach error for volume "pv-1" Volume is already used by pod(s) web-old',
        ),
      ],
    ],
    [
      'no-pod-address',
      /no IP address/,
      [
        creating,
        event(
          creating,
          'FailedCreatePodSandBox',
          'add cmd: failed to assign an IP address to container',
        ),
      ],
    ],
    [
      'container-crashing',
      /Init container main.*exit code 1/,
      initialising(crashing().containerStatuses),
    ],
    [
      'init-container-running',
      /has not finished/,
      initialising([{ name: 'main', state: { running: {} } }], 90),
    ],
    ['pod-starting', /has not started/, creating],
  ])('is told as %s', (cause, why, objects) => expectCause(objects, cause, why));

  it('is silent about a large image or a long migration', () => {
    const pulling = stuck('ContainerCreating', '', { minutes: 20 });
    expect(findingsIn([nodeA, pulling, event(pulling, 'Pulling', 'Pulling image')])).toEqual([]);
    expect(
      findingsIn([nodeA, initialising([{ name: 'main', state: { running: {} } }], 40)]),
    ).toEqual([]);
  });

  it('is silent about an old pod that starts again after a reboot', () => {
    const rebooted = initialising(crashing().containerStatuses, 1);
    rebooted.status.conditions[0].lastTransitionTime = ago(9000);
    expect(findingsIn([nodeA, rebooted])).toEqual([]);
  });

  it('leaves a crash loop that holds nothing up to its team', () => {
    expect(findingsIn([nodeA, placed('web', 'a', { status: crashing() })])).toEqual([]);
  });
});

describe('pods that are never created', () => {
  const refused = (message) =>
    workload(
      'Deployment',
      {},
      {
        conditions: [
          {
            type: 'ReplicaFailure',
            status: 'True',
            reason: 'FailedCreate',
            message: `pods "web-1" is forbidden: ${message}`,
            lastTransitionTime: ago(30),
          },
        ],
      },
    );
  const statefulSet = workload(
    'StatefulSet',
    { replicas: 1 },
    { replicas: 0 },
    { requests: { cpu: '2' } },
  );
  const quota = thing('v1', 'ResourceQuota', 'team', {
    status: { hard: { 'requests.cpu': '4' }, used: { 'requests.cpu': '3' } },
  });

  it.each([
    [
      'quota-exceeded',
      /limits.memory has 7Gi of 8Gi in use and a pod needs 2Gi/,
      refused(
        'exceeded quota: team, requested: limits.memory=2Gi,pods=1, used: limits.memory=7Gi,pods=4, limited: limits.memory=8Gi,pods=4',
      ),
    ],
    ['quota-exceeded', /requests.cpu has 3 of 4/, [statefulSet, quota]],
    [
      'quota-needs-requests',
      /must specify limits.cpu/,
      refused('failed quota: team: must specify limits.cpu for: main'),
    ],
    [
      'limit-range-refuses',
      /maximum cpu usage/,
      refused('maximum cpu usage per Container is 1, but limit is 2'),
    ],
    [
      'pod-security-refuses',
      /restricted:latest.*privileged/,
      refused('violates PodSecurity "restricted:latest": privileged'),
    ],
    [
      'webhook-unanswered',
      /inject.example.com/,
      refused(
        'failed calling webhook "inject.example.com": failed to call webhook: connection refused',
      ),
    ],
    [
      'policy-refuses',
      /no-latest/,
      refused("ValidatingAdmissionPolicy 'no-latest' with binding 'b' denied request: pin the tag"),
    ],
    [
      'pod-dependency-missing',
      /ServiceAccount web/,
      [
        statefulSet,
        event(
          statefulSet,
          'FailedCreate',
          'error looking up service account shop/web: serviceaccount "web" not found',
        ),
      ],
    ],
    [
      'pod-creation-refused',
      /security context constraint/,
      refused('unable to validate against any security context constraint'),
    ],
  ])('are told as %s', (cause, why, objects) => expectCause(objects, cause, why));

  it('are silent once a pod got through, and for a Job that is suspended or over', () => {
    expect(
      findingsIn([
        statefulSet,
        event(statefulSet, 'FailedCreate', 'no', 9),
        event(statefulSet, 'SuccessfulCreate', 'yes'),
      ]),
    ).toEqual([]);
    const job = (spec, status) => [
      workload('Job', spec, status, { requests: { cpu: '2' } }),
      quota,
    ];
    expect(findingsIn(job({}, {}))).toHaveLength(1);
    expect(findingsIn(job({ suspend: true }, {}))).toEqual([]);
    expect(findingsIn(job({}, { conditions: [{ type: 'Complete', status: 'True' }] }))).toEqual([]);
  });
});
