import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Table } from '../../src/cluster/table.ts';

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
