import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { podSpec } from '../../src/cluster/objects/pod.ts';
import { amountOf, formatAmount, parseQuantity } from '../../src/diagnosis/quantity.ts';
import { effectiveRequests } from '../../src/diagnosis/scheduling/requests.ts';
import { parseSchedulerMessage } from '../../src/diagnosis/scheduling/scheduler-message.ts';

const SEEDED = { seed: 1 };

describe('quantities', () => {
  it.each([
    ['cpu', '0.07', 70],
    ['cpu', '1500m', 1500],
    ['cpu', '100u', 1],
    ['memory', '1.5Gi', 1.5 * 2 ** 30],
    ['memory', '12e6', 12e6],
    ['memory', '1E', 1e18],
    ['memory', '1500m', 2],
  ])('counts %s %s as %d', (resource, quantity, amount) => {
    expect(amountOf(resource, quantity)).toBe(amount);
  });

  it.each(['', 'Gi', '1GB', '1K', '1 Gi', undefined])('does not read %s', (text) => {
    expect(parseQuantity(text)).toBeUndefined();
  });

  it('writes an amount as a quantity that is at most 1% below it', () => {
    const property = fc.property(
      fc.constantFrom('cpu', 'memory', 'pods'),
      fc.integer({ min: 0, max: 2 ** 50 }),
      (resource, amount) => {
        const read = amountOf(resource, formatAmount(resource, amount));
        return read <= amount && read >= amount * 0.99;
      },
    );
    fc.assert(property, SEEDED);
  });
});

it('counts the sidecars that run beside an init container, and the overhead', () => {
  const asking = (name, cpu, restartPolicy) => ({
    name,
    restartPolicy,
    resources: { requests: { cpu } },
  });
  const spec = podSpec.parse({
    initContainers: [
      asking('proxy', '1', 'Always'),
      asking('migrate', '3'),
      asking('log', '1', 'Always'),
    ],
    containers: [asking('app', '1'), { name: 'capped', resources: { limits: { memory: '1Ki' } } }],
    overhead: { cpu: '250m' },
  });
  expect(effectiveRequests(spec)).toEqual({ cpu: 4250, memory: 1024 });
});

describe("the scheduler's message", () => {
  const PREEMPTION =
    'preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.';
  it.each([
    [
      `0/3 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/master: }, 2 Insufficient nvidia.com/gpu. ${PREEMPTION}`,
      ['1 taint', '2 room'],
    ],
    [
      `0/3 nodes are available: 1 node(s) had taint {a: b}, that the pod didn't tolerate, 2 Too many pods.`,
      ['1 taint', '2 slots'],
    ],
    [
      `0/3 nodes are available: 3 node(s) had volume node affinity conflict. ${PREEMPTION}.`,
      ['3 volume'],
    ],
    [
      `0/3 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity, 2 node(s) had untolerated taint(s). no new claims to deallocate, ${PREEMPTION}`,
      ['1 volume', '2 taint'],
    ],
    [
      `0/3 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 2 node(s) were unschedulable.`,
      ['1 down', '2 cordon'],
    ],
    [
      '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found',
      ['- pod has unbound immediate PersistentVolumeClaims'],
    ],
    [
      `0/3 nodes are available: persistentvolumeclaim "data" not found. ${PREEMPTION}.`,
      ['- persistentvolumeclaim "data" not found'],
    ],
    [
      '0/3 nodes are available: 3 a reason. From a plug-in: v1.2, of its own.',
      ['3 a reason. From a plug-in: v1.2, of its own'],
    ],
  ])('reads %s', (message, expected) => {
    const { total, verdicts } = parseSchedulerMessage(message);
    expect(total).toBe(3);
    expect(verdicts.map(({ nodes, type, text }) => `${nodes ?? '-'} ${type ?? text}`)).toEqual(
      expected,
    );
  });

  it('gives back any list of counted reasons', () => {
    const reason = fc.record({
      nodes: fc.integer({ min: 1, max: 5000 }),
      text: fc.stringMatching(/^[a-z][a-z{}:./ ]{0,20}[a-z}]$/),
    });
    const property = fc.property(fc.array(reason, { minLength: 1 }), (reasons) => {
      const body = reasons.map(({ nodes, text }) => `${nodes} ${text}`).join(', ');
      expect(
        parseSchedulerMessage(`0/9 nodes are available: ${body}. ${PREEMPTION}`).verdicts,
      ).toMatchObject(reasons.map((one) => ({ ...one })));
    });
    fc.assert(property, SEEDED);
  });
});
