import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn, offerIn } from '../support/diagnose.ts';
import {
  crashing,
  event,
  pending,
  pendingDeployment,
  placed,
  thing,
  waiting,
  worker,
  workload,
} from '../support/pods.ts';
import { app, pool, running, systemNode } from '../support/provisioning.ts';

describe('a pod whose sandbox fails', () => {
  const [deployment, owner] = pendingDeployment('web');
  const creating = placed('web-1', 'a', { owner, status: waiting('ContainerCreating') });
  const failing = (message, ...more) =>
    findingIn([
      worker('a'),
      deployment,
      owner,
      creating,
      event(creating, 'FailedCreatePodSandBox', message),
      more,
    ]);
  const crashingAgent = (name) =>
    placed(`${name}-x`, 'a', { owner: thing('apps/v1', 'DaemonSet', name), status: crashing() });

  it("is followed to its node's crashing network plugin, and to no other agent", () => {
    const said = 'open /run/flannel/subnet.env: no such file or directory';
    expect(failing(said, crashingAgent('kube-flannel-ds')).why).toMatch(
      /subnet\.env.*kube-flannel-ds keeps crashing/,
    );
    expect(failing(said, crashingAgent('log-shipper')).cause).toBe('sandbox-failing');
  });

  it("is given time if it is a new node's agent", () => {
    const options = { owner: thing('apps/v1', 'DaemonSet', 'gpu'), minutes: 7 };
    const agent = placed('gpu-x', 'a', { ...options, status: waiting('ContainerCreating') });
    const node = worker('a');
    const objects = [node, agent, event(agent, 'FailedCreatePodSandBox', 'no runtime')];
    expect(findingsIn(objects)).toHaveLength(1);
    node.metadata.creationTimestamp = ago(8);
    expect(findingsIn(objects)).toEqual([]);
  });

  it('is recreated only for a fault of that one sandbox', () => {
    const offerFor = (...evidence) => offerIn(failing(...evidence), 'recreate-pod');
    const reserved = 'name "web-1_shop_0" is reserved for "9f2c"';
    expect(offerFor(reserved).plan.writes).toHaveLength(1);
    expect(offerFor('no runtime for "nvidia" is configured')).toBeUndefined();
    expect(offerFor(reserved, crashingAgent('calico-node'))).toBeUndefined();
  });
});

describe("a kubelet's events", () => {
  const creating = placed('web', 'a', { minutes: 9, status: waiting('ContainerCreating') });
  const told = (reason, message, minutes) => event(creating, reason, message, minutes);

  it('no longer count once it has pulled the image', () => {
    const failure = told('FailedCreatePodSandBox', 'failed to assign an IP address', 8);
    expect(findingsIn([worker('a'), creating, failure])).toHaveLength(1);
    expect(findingsIn([worker('a'), creating, failure, told('Pulled', 'done', 0)])).toEqual([]);
  });

  it('no longer blame the network of a node that has become Ready', () => {
    const node = worker('a');
    const objects = [node, creating, told('NetworkNotReady', 'network is not ready', 2)];
    expect(findingsIn(objects)).toHaveLength(1);
    for (const condition of node.status.conditions) condition.lastTransitionTime = ago(1);
    expect(findingsIn(objects)).toEqual([]);
  });

  it('are quoted for any other step of the set-up', () => {
    const failure = told(
      'FailedCreatePodContainer',
      'mkdir /sys/fs/cgroup: cannot allocate memory',
    );
    expect(findingIn([worker('a'), creating, failure]).why).toContain('cannot allocate memory');
  });

  it('show a slow change of ownership, which gets half an hour', () => {
    const objects = [worker('a'), creating, told('VolumePermissionChangeInProgress', 'slow')];
    expect(findingsIn(objects)).toEqual([]);
    expect(findingIn(objects, { stuckAfterMs: 0 }).why).toContain('fsGroup');
  });
});

describe('a controller that others wait for', () => {
  it('is the root when it is the scheduler and crashes', () => {
    const labels = { component: 'kube-scheduler' };
    const scheduler = placed('kube-scheduler-a', 'a', { labels, status: crashing() });
    scheduler.metadata.namespace = 'kube-system';
    expect(findingIn([worker('a'), scheduler, pending('web', { said: null })]).why).toMatch(
      /No kube-scheduler pod is ready.*keeps crashing/,
    );
  });

  it('is the root when it is the controller manager and crashes', () => {
    const labels = { component: 'kube-controller-manager' };
    const manager = placed('kube-controller-manager-a', 'a', { labels, status: crashing() });
    manager.metadata.namespace = 'kube-system';
    const unseen = workload('Deployment', { replicas: 2 }, {});
    expect(findingsIn([worker('a'), unseen])).toEqual([]);
    expect(findingIn([worker('a'), unseen, manager]).why).toMatch(
      /web gets no pods.*keeps crashing/,
    );
  });

  it("is quoted when it is Fargate's scheduler", () => {
    const pod = pending('web', { said: 'Pod not supported on Fargate' });
    pod.spec.schedulerName = 'fargate-scheduler';
    expect(findingIn([systemNode(), pod]).why).toContain('not supported on Fargate');
  });

  it('is told why it fits no node when it is Karpenter itself', () => {
    expect(findingIn([systemNode(), pool(), app('karpenter'), app()]).why).toMatch(
      /No Karpenter pod is ready.*karpenter lacks a toleration/,
    );
  });

  it('lacks a pool in a dump that has its node class', () => {
    const karpenter = [systemNode(), app('karpenter', { pods: [running('system-1')] }), app()];
    const nodeClass = thing('karpenter.k8s.aws/v1', 'EC2NodeClass', 'default', {}, null);
    expect(findingIn(karpenter).why).not.toContain('NodePool');
    expect(findingIn([karpenter, nodeClass]).why).toContain('no NodePool is to be seen');
  });
});

describe('with little to go on', () => {
  it('finds the pod that holds a ReadWriteOnce claim on another node', () => {
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const pods = [placed('old', 'a'), placed('new', 'b', { status: waiting('ContainerCreating') })];
    for (const pod of pods) pod.spec.volumes = volumes;
    const findingWith = (mode) => {
      const fields = {
        spec: { accessModes: [mode], volumeName: 'pv-1' },
        status: { phase: 'Bound' },
      };
      return findingIn([
        worker('a'),
        worker('b'),
        pods,
        thing('v1', 'PersistentVolumeClaim', 'data', fields),
      ]);
    };
    expect(findingWith('ReadWriteOnce').why).toMatch(/Multi-Attach.*old on a/);
    expect(findingWith('ReadWriteMany').cause).toBe('pod-starting');
  });

  it('notices a refused DaemonSet whose status was never written', () => {
    const agent = workload('DaemonSet', {}, { desiredNumberScheduled: 0 });
    const refusal = event(agent, 'FailedCreate', 'Error creating: insufficient quota');
    expect(findingIn([worker('a'), agent, refusal]).why).toContain('web: insufficient quota');
  });
});
