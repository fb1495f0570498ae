import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { pendingDeployment, placed, worker } from '../support/pods.ts';

describe('pods that a kubelet rejects', () => {
  const [deployment, owner] = pendingDeployment('web');
  const labels = { 'pod-template-hash': 'r1' };
  const made = (minutes, status?) =>
    placed(`web-${minutes}`, 'a', { owner, labels, minutes, status });
  const message = "Pod was rejected: Node didn't have enough resource: cpu";
  const rejectedAt = (...times) => [
    worker('a'),
    times.map((minutes) => made(minutes, { phase: 'Failed', reason: 'OutOfcpu', message })),
  ];

  it('are one incident while they keep coming', () => {
    const { cause, why } = findingIn(rejectedAt(0, 2, 4, 6, 500));
    expect(cause).toBe('kubelet-rejects');
    expect(why).toMatch(/on a rejects each new pod of web \(OutOfcpu\), and 4 .*resource: cpu/);
  });

  it('are the root of the rollout that they stall', () => {
    const stalled = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' };
    const status = {
      observedGeneration: 1,
      conditions: [{ ...stalled, lastTransitionTime: ago(9) }],
    };
    const { cause, stuck } = findingIn([{ ...deployment, status }, owner, rejectedAt(0, 2, 4, 6)]);
    expect(cause).toBe('kubelet-rejects');
    expect(stuck).toContain('Deployment/shop/web');
  });

  it.each([
    ['they are left over', rejectedAt(20, 22, 24, 26)],
    ['a burst has just begun', rejectedAt(0, 1, 2, 60, 61)],
    ['a later pod runs', [rejectedAt(2, 4, 6, 8), made(1)]],
  ])('are silent when %s', (_, objects) => expect(findingsIn(objects)).toEqual([]));
});
