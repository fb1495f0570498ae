import { describe, expect, it } from 'vitest';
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
