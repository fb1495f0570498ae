import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { Table } from '../../src/cluster/table.ts';
import { placed, workload } from '../support/pods.ts';

const NODES = ['one', 'two'];
const nodeOf = ({ node }) => node;

const change = fc.record({
  act: fc.constantFrom('set', 'set', 'delete', 'ask', 'copy'),
  namespace: fc.constantFrom(undefined, 'a', 'a-b', 'b'),
  name: fc.constantFrom('a', 'a-1', 'b', 'c'),
  node: fc.constantFrom(undefined, ...NODES),
});

function expectLookupsToMatch(table) {
  for (const node of NODES) {
    expect(table.having(nodeOf, node)).toEqual(table.list().filter((one) => one.node === node));
  }
}

it('looks objects up as a pass over its list would, through any changes and in its copies', () => {
  fc.assert(
    fc.property(fc.array(change, { maxLength: 60, size: 'max' }), (changes) => {
      const tables = [new Table()];
      for (const { act, namespace, name, node } of changes) {
        const [table] = tables;
        if (act === 'set') table.set({ metadata: { namespace, name }, node });
        else if (act === 'delete') table.delete(name, namespace);
        else if (act === 'copy') tables.unshift(table.copy());
        else expectLookupsToMatch(table);
      }
      for (const table of tables) expectLookupsToMatch(table);
    }),
    { seed: 1 },
  );
});

it("keeps replicas' equal parts once, while they are replaced one by one", () => {
  const table = new Table();
  const owner = workload('ReplicaSet');
  const take = (name, { phase = 'Running', deletionTimestamp } = {}) => {
    const pod = structuredClone(placed('web', 'a', { owner }));
    const status = phase === 'Running' ? pod.status : { phase };
    table.take(Pods, { ...pod, metadata: { ...pod.metadata, name, deletionTimestamp }, status });
  };
  take('old');
  take('kept');

  take('old', { deletionTimestamp: '2027-01-02T12:00:00Z' });
  table.delete('old', 'shop');
  take('new', { phase: 'Pending' });
  take('new');

  const [kept, added] = table.list();
  expect(added.spec).toBe(kept.spec);
  expect(added.status).toBe(kept.status);
});
