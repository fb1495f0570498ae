import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { parseStatus } from '../../src/diagnosis/provisioning/autoscaler-status.ts';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { filled, app, event, machine, POD } from '../support/provisioning.ts';

describe('cluster-autoscaler', () => {
  const full = filled('node-1', { pool: undefined });
  const declined = (words) =>
    event(POD, 'NotTriggerScaleUp', `pod didn't trigger scale-up: ${words}`);
  const triggered = (minutes) =>
    event(POD, 'TriggeredScaleUp', 'pod triggered scale-up: [{workers 1->2 (max: 5)}]', minutes);

  it.each(['max node group size reached', 'max cluster cpu, memory limit reached'])(
    'reports: %s',
    (limit) => {
      expect(findingIn([full, app(), declined(`1 Insufficient cpu, 1 ${limit}`)]).why).toContain(
        limit,
      );
    },
  );

  it('is not blamed for its maximum when no node of the group could hold the pod', () => {
    const huge = app('api', { requests: { memory: '64Gi' } });
    const { cause, why } = findingIn([full, huge, declined('1 max node group size reached')]);
    expect(cause).not.toBe('node-group-at-maximum');
    expect(why).toContain('64Gi');
  });

  it("is followed from a backoff to the provider's quota", () => {
    const failure = event(
      'ConfigMap/kube-system/cluster-autoscaler-status',
      'FailedToScaleUpGroup',
      "Scale-up failed for group workers: Quota 'CPUS' exceeded. Limit: 24.0 in region europe-west1.",
      10,
    );
    const finding = findingIn([
      full,
      app(),
      triggered(11),
      failure,
      declined('1 in backoff after failed scale-up'),
    ]);
    expect(finding).toMatchObject({
      cause: 'provider-quota',
      why: expect.stringContaining('node group workers'),
    });
  });

  it('is not blamed for the failure of a group with a longer name', () => {
    const status = 'ConfigMap/kube-system/cluster-autoscaler-status';
    const failure = event(
      status,
      'FailedToScaleUpGroup',
      'Scale-up failed for group workers-gpu: quota',
    );
    expect(findingsIn([full, app(), triggered(8), failure])).toEqual([]);
  });

  it('does not start the wait afresh each time that it tries again', () => {
    expect(findingIn([full, app(), triggered(35), triggered(3)]).cause).toBe('scale-up-under-way');
    const stockout = event(POD, 'FailedScaleUp', 'GCE out of resources.', 30);
    expect(findingIn([full, app(), stockout, triggered(3)]).why).toContain('out of resources');
  });

  it('is told what is wrong with the node that it added', () => {
    const taints = [{ key: 'agent-pending', effect: 'NoSchedule' }];
    const added = machine('node-2', { taints, metadata: { creationTimestamp: ago(30) } });
    expect(findingIn([full, added, app(), triggered(33)]).why).toContain(
      'node-2 has the untolerated taint agent-pending',
    );
  });

  it('may keep a pod waiting for queued capacity', () => {
    const words =
      "Unschedulable pod ignored in scale-up loop, because it's consuming ProvisioningRequest shop/gpus that is in Accepted state.";
    expect(findingsIn([full, app(), event(POD, 'IgnoredInScaleUp', words)])).toEqual([]);
  });

  it('may leave a placeholder Pending, but only one of negative priority', () => {
    const reserve = (priority) => app('overprovisioning', { spec: { priority } });
    expect(findingsIn([full, reserve(-10)])).toEqual([]);
    expect(findingsIn([full, reserve(0)])).toHaveLength(1);
  });

  it('is suspected of having no node group when it declines without a reason', () => {
    expect(findingIn([full, app(), declined('')]).why).toContain('discovered no node group');
    const words = "pod didn't trigger scale-up (it wouldn't fit if a new node is added)";
    const { why } = findingIn([full, app(), event(POD, 'NotTriggerScaleUp', words)]);
    expect(why).toContain("would help (it wouldn't fit");
  });

  it('may take its 15 minutes to add a node, and no more', () => {
    expect(findingsIn([full, app(), triggered(8)])).toEqual([]);
    expect(findingIn([full, app(), triggered(25)]).cause).toBe('scale-up-under-way');
  });
});

describe("cluster-autoscaler's status", () => {
  const full = filled('node-1', { pool: undefined });
  const goTime = (minutes) => ago(minutes).replace('T', ' ').replace('Z', ' +0000 UTC');
  const holding = (status) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cluster-autoscaler-status', namespace: 'kube-system' },
    data: { status },
  });
  const group = (name, { status = 'NoActivity', size = 1, late = 0, backoffInfo } = {}) => ({
    name,
    health: { cloudProviderTarget: size, maxSize: 5, nodeCounts: { longUnregistered: late } },
    scaleUp: { status, backoffInfo },
  });
  const statusWith = (nodeGroups, { minutes = 0, health = 'Healthy' } = {}) =>
    holding(
      stringify({ time: goTime(minutes), clusterWide: { health: { status: health } }, nodeGroups }),
    );
  const backoffInfo = { errorCode: 'QUOTA_EXCEEDED', errorMessage: 'Limit: 24.0 in europe-west1' };
  const backingOff = group('https://compute.example.com/groups/workers', {
    status: 'Backoff',
    backoffInfo,
  });

  it('gives the reason for a backoff, with or without the events', () => {
    const declined = event(POD, 'NotTriggerScaleUp', '1 in backoff after failed scale-up');
    for (const events of [[], [declined]]) {
      expect(findingIn([full, app(), statusWith([backingOff]), events])).toMatchObject({
        cause: 'provider-quota',
        why: expect.stringMatching(/backoff.*node group workers.*Limit: 24/),
      });
    }
  });

  it('is read in the prose of versions before 1.30', () => {
    const prose = [
      `Cluster-autoscaler status at ${goTime(0)}:`,
      'NodeGroups:',
      '  Name:        workers',
      '  Health:      Healthy (ready=1 longUnregistered=2 cloudProviderTarget=3 (minSize=1, maxSize=5))',
      '  ScaleUp:     Backoff (ready=1 cloudProviderTarget=3)',
    ];
    expect(findingIn([full, app(), holding(prose.join('\n'))]).why).toMatch(
      /node group workers, and is in backoff\. 2 machines started and never registered/,
    );
  });

  it('is not the root while another group could grow', () => {
    expect(findingIn([full, app(), statusWith([backingOff, group('spare')])])).toMatchObject({
      cause: 'nodes-full',
      why: expect.stringContaining('node group workers in backoff'),
    });
  });

  it('shows a group at its maximum, unless its last machine is still coming', () => {
    const atMaximum = (status) => statusWith([group('workers', { size: 5, status })]);
    const young = app('api', { minutes: 12 });
    expect(findingIn([full, young, atMaximum('NoActivity')]).why).toContain('has 5 of 5 nodes');
    expect(findingsIn([full, young, atMaximum('InProgress')])).toEqual([]);
  });

  it('gives the autoscaler its 15 minutes where there are no events', () => {
    const status = statusWith([group('workers')]);
    expect(findingsIn([full, app('api', { minutes: 12 })])).toHaveLength(1);
    expect(findingsIn([full, app('api', { minutes: 12 }), status])).toEqual([]);
    expect(findingIn([full, app('api', { minutes: 20 }), status]).why).toContain('added no node');
  });

  it('shows an autoscaler that has stopped or halted', () => {
    const whyWith = (options) => findingIn([full, app(), statusWith([backingOff], options)]).why;
    expect(whyWith({ minutes: 600 })).toContain('has stopped writing its status');
    expect(whyWith({ health: 'Unhealthy' })).toContain('too many nodes are unready');
  });

  it('is not blamed for a pod below the priority cutoff, and such a Job may wait an hour', () => {
    const status = statusWith([backingOff]);
    const spec = { priority: -100, priorityClassName: 'spare' };
    const [, , pod] = app('api', { spec, minutes: 40 });
    expect(findingIn([full, pod, status]).why).toMatch(/-100 \(PriorityClass spare\).*cutoff/);
    Object.assign(pod.metadata.ownerReferences[0], { apiVersion: 'batch/v1', kind: 'Job' });
    expect(findingsIn([full, pod, status])).toEqual([]);
  });

  it('may hold anything at all', () => {
    const parts = fc.constantFrom(
      'Cluster-autoscaler status',
      '\n',
      'Name: ',
      'nodeGroups:',
      '- ',
      '[',
    );
    const texts = fc.array(fc.oneof(parts, fc.string())).map((all) => all.join(''));
    const readsWhole = (text) => parseStatus(text).groups.every(({ size }) => size >= 0);
    fc.assert(fc.property(texts, readsWhole), { seed: 1 });
  });
});
