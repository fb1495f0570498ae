import fc from 'fast-check';
import { expect, it } from 'vitest';
import { share } from '../../src/cluster/share.ts';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('a', 'b', 0, null, undefined),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('x', 'y', '0', 'constructor'), tie('value'), {
      noNullPrototype: true,
    }),
  ),
}));

it('changes neither value, nor the order of their keys', () => {
  fc.assert(
    fc.property(value, value, (fresh, older) => {
      const before = structuredClone([fresh, older]);
      const after = [share(fresh, older), older];
      expect(after).toEqual(before);
      expect(JSON.stringify(after)).toBe(JSON.stringify(before));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it('keeps one copy of what a pod has in common with its sibling', () => {
  const pod = (nodeName) => ({ spec: { nodeName, containers: [{ image: 'web:1' }] } });
  const first = pod('worker-1');
  const second = share(pod('worker-2'), first);

  expect(second.spec.nodeName).toBe('worker-2');
  expect(second.spec.containers).toBe(first.spec.containers);
});
