import { describe, expect, it } from 'vitest';
import {
  apiService,
  attachment,
  claim,
  condition,
  deleted,
  deployment,
  namespace,
  node,
  none,
  object,
  ownedBy,
  pod,
  service,
  terminating,
  volume,
  webhook,
} from '../support/deletions.ts';
import { ago, findingIn, findingsIn, offerIn } from '../support/diagnose.ts';

const cluster = [node('a'), node('b'), pod('shop/web', 'a')];
const held = (apiVersion, kind, finalizer, { minutes = 120, ...more } = {}) =>
  deleted(object(apiVersion, kind, 'shop/thing', more), { finalizers: [finalizer], minutes });

describe("a finalizer's controller", () => {
  it.each([
    ['networking.k8s.io/v1', 'ingress.k8s.aws/resources', 'aws-load-balancer-controller'],
    ['velero.io/v1', 'restores.velero.io/external-resources-finalizer', 'velero'],
    ['rds.aws.upbound.io/v1', 'finalizer.managedresource.crossplane.io', 'provider-aws-rds-1f'],
  ])('of %s is found scaled to 0', (apiVersion, finalizer, name) => {
    const others = ['crossplane', 'provider-aws-s3-2e'].map((each) => deployment(`ops/${each}`, 1));
    const objects = [held(apiVersion, 'Thing', finalizer), deployment(`ops/${name}`, 0), others];

    expect(findingIn([cluster, objects]).why).toContain(`${name} in ops, is scaled to 0`);
  });

  it('keeps its finalizer while it runs, also as a DaemonSet', () => {
    const manager = { ...deployment('ops/disks-manager', 1), kind: 'DaemonSet' };
    const finding = findingIn([cluster, manager, held('disks.io/v1', 'Disk', 'disks.io/wipe')]);

    expect(offerIn(finding, 'remove-finalizer').refused).toMatch(/disks-manager, is running/);
  });

  it.each([
    condition('DeletionIsBlocked', 'True', { message: 'pool fast depends on it' }),
    condition('Synced', 'False', {
      message: 'delete failed: pool fast depends on it',
      lastTransitionTime: ago(900),
    }),
  ])('is quoted from $type, and then not called uninstalled', (complaint) => {
    const status = { conditions: [condition('Ready', 'False', { message: 'Going' }), complaint] };
    const store = held('disks.io/v1', 'Store', 'disks.io/wipe', { status });
    const { why } = findingIn([cluster, deployment('shop/web', 1), store]);

    expect(why).toContain('pool fast depends on it');
    expect(why).not.toContain('uninstalled');
  });

  it('is quoted from a failed phase', () => {
    const status = { phase: 'DeleteFailed', message: 'no credentials' };
    const store = held('disks.io/v1', 'Store', 'disks.io/wipe', { status });

    expect(findingIn([cluster, store]).why).toContain('Last error: no credentials');
  });

  it('gets an hour to delete a cloud resource, unless it fails', () => {
    const finalizer = 'finalizers.rds.services.k8s.aws/DBInstance';
    const causes = (more) =>
      findingsIn([cluster, held('rds.services.k8s.aws/v1', 'DBInstance', finalizer, more)]).map(
        ({ cause }) => cause,
      );
    const status = { conditions: [condition('Synced', 'False', { message: 'cannot delete' })] };

    expect(causes({ minutes: 40 })).toEqual([]);
    expect(causes({ minutes: 40, status })).toEqual(['finalizer-held']);
    expect(causes({ minutes: 70 })).toEqual(['cloud-deletion-slow']);
  });
});

describe('storage', () => {
  function csiController(name, replicas) {
    const raw = deployment(`kube-system/${name}`, replicas);
    raw.spec.template.spec = { containers: [{ name: 'plugin' }, { name: 'csi-attacher' }] };
    return raw;
  }

  it('is one incident for all that a stopped CSI controller holds', () => {
    const released = deleted(volume('pv-2', 'shop/old', { phase: 'Released' }), {
      finalizers: ['external-provisioner.volume.kubernetes.io/finalizer'],
    });
    const stuck = [cluster, released, deleted(attachment('pv-1', 'a'))];
    const finding = findingIn([stuck, csiController('disk-csi', 0), csiController('file-csi', 1)]);

    expect(finding.why).toContain('deployment/disk-csi in kube-system, is scaled to 0');
    expect(findingsIn([stuck, csiController('file-csi', 0)]).map(({ why }) => why)).not.toEqual(
      expect.arrayContaining([expect.stringContaining('file-csi')]),
    );
  });

  it('names the snapshot that keeps a claim, and lets a slow one work', () => {
    const finalizers = ['snapshot.storage.kubernetes.io/pvc-as-source-protection'];
    const source = deleted(claim('shop/data'), { finalizers });
    const snapshot = (status) =>
      object('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'shop/nightly', {
        spec: { source: { persistentVolumeClaimName: 'data' } },
        status,
      });

    const failing = snapshot({ readyToUse: false, error: { message: 'quota exceeded' } });
    expect(findingIn([cluster, source, failing]).why).toMatch(/nightly.*quota exceeded/);
    expect(findingsIn([cluster, source, snapshot({ readyToUse: false })])).toEqual([]);
  });
});

describe('a Terminating pod', () => {
  const finalizers = ['batch.kubernetes.io/job-tracking'];
  const jobPod = (nodeName, options) =>
    pod('ci/build-x', nodeName, { metadata: ownedBy('Job', 'build', 'batch/v1'), ...options });

  it('is told that its Job and its node have gone', () => {
    const orphan = deleted(jobPod('gone', { phase: 'Succeeded' }), { finalizers });

    expect(findingIn([cluster, none('Job', 'batch/v1'), orphan]).why).toMatch(
      /node gone no longer exists.*job-tracking.*Job build no longer exists/,
    );
  });

  it("suspects a webhook that has a say in the removal of a Job's finalizer", () => {
    const done = deleted(jobPod('a', { phase: 'Succeeded' }), { finalizers });
    const whyWith = (operation) =>
      findingIn([cluster, done, webhook([operation], { failurePolicy: 'Ignore' })]).why;

    expect(whyWith('UPDATE')).toContain('check.policy.example.com intercepts updates');
    expect(whyWith('CREATE')).not.toContain('webhook');
  });

  it("does not blame a Job's finalizer while the containers run", () => {
    const status = { containerStatuses: [{ name: 'main', state: { running: {} } }] };
    const finding = findingIn([cluster, terminating(jobPod('a', { status }), { finalizers })]);

    expect(finding.cause).toBe('stop-unconfirmed');
    expect(finding.why).not.toContain('no finalizer');
  });

  it('is silent through a planned reboot, but not once that is overdue', () => {
    const metadata = { annotations: { 'weave.works/kured-reboot-in-progress': ago(60) } };
    const downFor = (minutes) => [
      cluster,
      node('c', 'Unknown', { minutes, metadata, spec: { unschedulable: true } }),
      terminating(pod('shop/api', 'c'), { minutes: 8 }),
    ];

    expect(findingsIn(downFor(14))).toEqual([]);
    expect(findingIn(downFor(40)).cause).toBe('node-unreachable');
  });

  it("mentions its node's disk pressure", () => {
    const conditions = [condition('Ready', 'True'), condition('DiskPressure', 'True')];
    const full = node('c', 'True', { status: { conditions } });

    expect(findingIn([full, terminating(pod('shop/api', 'c'))]).why).toContain('DiskPressure');
  });

  it('says when the cloud provider reports its node shut down', () => {
    const taints = [{ key: 'node.cloudprovider.kubernetes.io/shutdown', effect: 'NoSchedule' }];
    const off = node('c', 'Unknown', { spec: { taints } });

    expect(findingIn([cluster, off, terminating(pod('shop/api', 'c'))]).why).toContain('shut down');
  });
});

it('blames the APIService that the namespace names, of several that are down', () => {
  const old = namespace('old', {
    DeletionDiscoveryFailure: 'the complete list of server APIs: zeta.example.com/v1: stale',
  });
  const apis = ['alpha', 'zeta'].map((name) => apiService(`v1.${name}.example.com`, 'ops/api'));

  expect(findingIn([cluster, old, apis]).chain.at(-1)).toBe('APIService/v1.zeta.example.com');
});

describe('a namespace with a pod left', () => {
  const left = { ContentRemaining: 'Some resources are remaining: pods. has 1 resource instances' };
  const old = namespace('old', left);

  it('does not alert in the moment that a long grace period ends', () => {
    const last = terminating(pod('old/slow', 'a'), { minutes: 0.2, grace: 3600 });

    expect(findingsIn([cluster, old, last])).toEqual([]);
  });

  it('says that the pod was never deleted, and finds a dead webhook in the way', () => {
    const objects = [cluster, old, pod('old/api', 'a'), service('shop/web')];

    expect(findingIn(objects).why).toContain('has not deleted api');
    expect(findingIn([objects, webhook(['DELETE'])]).cause).toBe('webhook-down');
  });

  it('names a second finalizer that it waits for', () => {
    const both = namespace('old', {
      ...left,
      FinalizersRemaining:
        'remaining: a.io/x in 1 resource instances, b.io/y in 1 resource instances',
    });
    const last = deleted(pod('old/api', 'a'), { finalizers: ['a.io/x'] });

    expect(findingIn([cluster, both, last]).why).toMatch(/b\.io\/y.*a\.io\/x/);
  });
});

describe('a Deployment that is deleted in the foreground', () => {
  const owner = (minutes) =>
    deleted(deployment('ci/agent', 0), { finalizers: ['foregroundDeletion'], minutes });
  const metadata = {
    ...ownedBy('ReplicaSet', 'agent-7d9'),
    labels: { 'pod-template-hash': '7d9' },
  };
  const agent = (minutes) =>
    terminating(pod('ci/agent-7d9-x', 'a', { metadata }), { minutes, grace: 7200 });

  it('waits for its pods in a dump without ReplicaSets', () => {
    expect(findingsIn([cluster, owner(40), agent(-80)])).toEqual([]);
    expect(findingIn([cluster, owner(180), agent(60)]).cause).toBe('stop-unconfirmed');
  });

  it('gets 90 minutes when pods cannot be read', () => {
    expect(findingsIn([owner(40)])).toEqual([]);
    expect(findingIn([owner(100)]).cause).toBe('dependents-unread');
  });
});
