import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn, loadCase, offerIn } from '../support/diagnose.ts';
import {
  apart,
  crashing,
  pending,
  pendingDeployment,
  placed,
  replicaSet,
  thing,
  waiting,
  worker,
  workload,
} from '../support/pods.ts';

const nodeA = worker('a');
const whyOf = (...objects) => findingIn([nodeA, objects]).why;

describe('a request that no node can meet', () => {
  it('is traced to an init container', () => {
    const initContainers = [{ name: 'migrate', resources: { requests: { cpu: '8' } } }];
    expect(whyOf(pending('web', { spec: { initContainers } }))).toMatch(
      /^Insufficient cpu.*8 cpu \(for init container migrate\)/,
    );
  });

  it('is traced to a LimitRange only if that set it', () => {
    const why = (note) => {
      const web = pending('web', { requests: { cpu: '8' } });
      const container = web.spec.containers[0].name;
      const text = `LimitRanger plugin set: ${note} for container ${container}`;
      web.metadata.annotations = { 'kubernetes.io/limit-ranger': text };
      return whyOf(web);
    };
    expect(why('cpu, memory request')).toContain('a LimitRange default');
    expect(why('memory request')).not.toContain('LimitRange');
    expect(why('cpu limit')).not.toContain('LimitRange');
  });

  it("is followed to its vendor's failing device plugin", () => {
    const plugin = (name) =>
      placed('plugin', 'a', { owner: thing('apps/v1', 'DaemonSet', name), status: crashing() });
    const web = pending('web', { requests: { 'nvidia.com/gpu': '1' } });
    expect(whyOf(web, plugin('nvidia-device-plugin'))).toMatch(
      /nvidia-device-plugin keeps crashing/,
    );
    expect(whyOf(web, plugin('sriov-device-plugin'))).not.toContain('crashing');
  });

  it.each([
    ['reported-pending-memory-request', 'Node', /search-sizing raised .* from 1Gi to 8.95Gi/],
    ['recorded-karpenter-cpu-limit', 'NodePool', /at its limit gives the same message/],
  ])('in %s is not misjudged without %ss', (name, dropped, why) => {
    const { objects, now } = loadCase(name);
    const rest = objects.filter(({ kind }) => kind !== dropped);
    expect(findingIn(rest, { now }).why).toMatch(why);
  });
});

it("names the old pod whose place a rollout's new one needs, but not a fellow replica", () => {
  const [web, current, stuck] = pendingDeployment('web', { spec: apart('web') });
  const rival = (owner, hash) =>
    placed('web-other', 'a', { owner, labels: { app: 'web', 'pod-template-hash': hash } });
  expect(whyOf(stuck, rival(replicaSet(web, 0), 'r0'))).toMatch(/surge pod .* old pod web-other/);
  expect(whyOf(stuck, rival(current, 'r1'))).not.toContain('surge');
});

it('names the CSI driver that an in-tree StorageClass has moved to', () => {
  const provisioner = 'kubernetes.io/aws-ebs';
  const claim = thing('v1', 'PersistentVolumeClaim', 'data', {
    metadata: { annotations: { 'volume.kubernetes.io/storage-provisioner': 'ebs.csi.aws.com' } },
    spec: { storageClassName: 'gp2' },
    status: { phase: 'Pending' },
  });
  const storageClass = thing('storage.k8s.io/v1', 'StorageClass', 'gp2', { provisioner }, null);
  expect(whyOf(claim, storageClass)).toContain('ebs.csi.aws.com');
});

describe('a claim that waits for its pod', () => {
  const storageClass = thing(
    'storage.k8s.io/v1',
    'StorageClass',
    'late',
    { provisioner: 'disks', volumeBindingMode: 'WaitForFirstConsumer' },
    null,
  );
  const claim = (node) =>
    thing('v1', 'PersistentVolumeClaim', 'data', {
      metadata: { annotations: { 'volume.kubernetes.io/selected-node': node } },
      spec: { storageClassName: 'late' },
      status: { phase: 'Pending' },
    });
  const spec = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

  it('may be tied to a node that has gone', () => {
    expect(whyOf(storageClass, claim('old'), pending('web', { spec }))).toMatch(
      /node old .* no longer exists/,
    );
    expect(whyOf(storageClass, claim('a'), pending('web', { spec }))).toContain(
      'waits for provisioner',
    );
  });

  it('never binds for a pod that names its node', () => {
    const web = placed('web', 'a', { spec, status: waiting('ContainerCreating') });
    expect(whyOf(storageClass, claim(), web)).toContain('sets nodeName');
  });
});

describe('a pod on full nodes', () => {
  const requests = { cpu: '3' };
  const holder = placed('holder', 'a', { requests });

  it('is one incident with the Terminating pod that holds its room', () => {
    const metadata = { ...holder.metadata, deletionTimestamp: ago(50) };
    expect(findingIn([nodeA, { ...holder, metadata }, pending('web', { requests })]).chain).toEqual(
      ['Pod/shop/web', 'Pod/shop/holder'],
    );
  });

  it('is offered no smaller request for that, and does not blame a pod that is just stopping', () => {
    const finding = (minutes) => {
      const metadata = { ...holder.metadata, deletionTimestamp: ago(minutes) };
      return findingIn([nodeA, { ...holder, metadata }, pendingDeployment('web', { requests })]);
    };
    expect(offerIn(finding(50), 'set-requests')).toBeUndefined();
    expect(finding(1).cause).toBe('nodes-full');
    expect(offerIn(finding(1), 'set-requests')).toBeDefined();
  });

  it('is followed to a crashing cluster-autoscaler, unless no node could take it', () => {
    const autoscaler = placed('autoscaler', 'a', {
      owner: thing('apps/v1', 'ReplicaSet', 'autoscaler'),
      labels: { 'app.kubernetes.io/name': 'aws-cluster-autoscaler' },
      status: crashing(),
    });
    expect(whyOf(holder, autoscaler, pending('web', { requests }))).toMatch(
      /No cluster-autoscaler pod is ready.*keeps crashing/,
    );
    expect(whyOf(autoscaler, pending('web', { requests: { cpu: '99' } }))).toMatch(
      /^Insufficient cpu/,
    );
  });

  it("says that a DaemonSet's pod needs priority", () => {
    const daemon = pending('logs', { requests, owner: workload('DaemonSet') });
    expect(whyOf(holder, daemon)).toContain('higher priority');
  });
});

describe('with Karpenter', () => {
  const large = pending('web', {
    requests: { cpu: '8' },
    said: '0/1 nodes are available: 1 Insufficient cpu.',
  });
  const pool = (operator, values) => {
    const requirements = [{ key: 'karpenter.k8s.aws/instance-cpu', operator, values }];
    return thing(
      'karpenter.sh/v1',
      'NodePool',
      'general',
      { spec: { template: { spec: { requirements } } } },
      null,
    );
  };

  it("compares the request with the pool's largest size, without any event", () => {
    expect(whyOf(large, pool('In', ['4', '8']))).toContain('more than any instance type has');
    expect(whyOf(large, pool('Lt', ['9']))).toContain('more than any instance type has');
    expect(whyOf(large, pool('Lt', ['17']))).toMatch(
      /^web asks for 8 cpu.*Insufficient cpu.*allows the pod/,
    );
  });

  it('says that there is no NodePool only when that is known', () => {
    const controller = placed('karpenter', 'a', {
      owner: thing('apps/v1', 'ReplicaSet', 'karpenter'),
      labels: { 'app.kubernetes.io/name': 'karpenter' },
    });
    const none = { apiVersion: 'karpenter.sh/v1', kind: 'NodePoolList' };
    expect(whyOf(large, controller, none)).toContain('has no NodePool');
    expect(whyOf(large, controller)).not.toContain('NodePool');
    expect(whyOf(large, none)).not.toContain('NodePool');
  });
});

describe('a pod for which room is coming', () => {
  const requests = { cpu: '3' };
  const job = workload('Job', {}, { active: 2 });

  it.each([
    [0, 'a Job of its size got a node 5 min ago', { owner: job, minutes: 5, requests }],
    [1, 'no Job has got a node for an hour', { owner: job, minutes: 60, requests }],
    [1, 'only smaller Jobs get a node', { owner: job, minutes: 5, requests: { cpu: '2' } }],
    [1, 'a service holds the room', { minutes: 5, requests }],
  ])('makes %d findings when %s', (count, _, holder) => {
    const queued = pending('queued', { owner: job, requests });
    expect(findingsIn([nodeA, placed('holder', 'a', holder), queued])).toHaveLength(count);
  });

  it.each([
    [0, 1],
    [1, 8],
  ])(
    'makes %d findings when a node that would do has been joining for %d min',
    (count, minutes) => {
      const joining = worker('new', {
        taints: [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }],
      });
      joining.metadata.creationTimestamp = ago(minutes);
      joining.status.conditions = [
        { type: 'Ready', status: 'False', lastTransitionTime: ago(minutes) },
      ];
      const objects = [
        nodeA,
        joining,
        placed('holder', 'a', { requests }),
        pending('web', { requests }),
      ];
      expect(findingsIn(objects)).toHaveLength(count);
    },
  );
});
