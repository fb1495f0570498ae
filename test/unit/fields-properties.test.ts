import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyChange, sameValue, valueAt } from '../../src/remedies/writes/fields.ts';

const SEEDED = { seed: 7, numRuns: 1000 };

const key = fc.constantFrom('a', 'b', 'a/b', '~1', 'x.io/y~', '0', '-', 'toString');
const name = fc.constantFrom('app', 'proxy', 'init');
const scalar = fc.oneof(
  fc.constantFrom('', 'x', '50%'),
  fc.integer({ min: 0, max: 3 }),
  fc.boolean(),
);
const map = fc.dictionary(key, scalar, { noNullPrototype: true });
const object = fc
  .record(
    {
      labels: map,
      finalizers: fc.uniqueArray(name),
      containers: fc.uniqueArray(fc.record({ name, limits: map }, { requiredKeys: ['name'] }), {
        selector: (one) => one.name,
      }),
    },
    { requiredKeys: [] },
  )
  .map((spec) => JSON.parse(JSON.stringify({ spec })));

const orAbsent = (value) => fc.option(value, { nil: undefined });
const change = fc.oneof(
  fc.tuple(key, orAbsent(scalar)).map(([at, to]) => ({ path: ['spec', 'labels', at], to })),
  fc
    .tuple(name, fc.boolean())
    .map(([is, adds]) => ({ path: ['spec', 'finalizers', { is }], to: adds ? is : undefined })),
  fc.tuple(name, orAbsent(map)).map(([item, limits]) => ({
    path: ['spec', 'containers', { where: { name: item } }],
    to: limits && { name: item, limits },
  })),
  fc.tuple(name, key, orAbsent(scalar)).map(([item, at, to]) => ({
    path: ['spec', 'containers', { where: { name: item } }, 'limits', at],
    to,
  })),
);

/** RFC 6902, as strict as the API server: a missing parent, or a missing field to replace, is an error. */
function patched(document, { op, path, value }) {
  const tokens = path
    .split('/')
    .slice(1)
    .map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
  const last = tokens.pop();
  const parent = tokens.reduce((inner, token) => inner[token], document);
  if (op !== 'add') expect(Object.hasOwn(parent, last)).toBe(true);
  if (Array.isArray(parent) && op === 'add')
    parent.splice(last === '-' ? parent.length : Number(last), 0, value);
  else if (op !== 'remove') parent[last] = value;
  else if (Array.isArray(parent)) parent.splice(Number(last), 1);
  else delete parent[last];
  return document;
}

it('returns operations that do to a copy what it did to the object', () => {
  const property = fc.property(object, fc.array(change, { maxLength: 6 }), (before, changes) => {
    const edited = structuredClone(before);
    const operations = changes.flatMap((one) => applyChange(edited, one) ?? []);
    expect(JSON.parse(JSON.stringify(operations)).reduce(patched, structuredClone(before))).toEqual(
      edited,
    );
  });
  fc.assert(property, SEEDED);
});

it('sets the field, and leaves every field off its path alone', () => {
  const property = fc.property(object, change, change, (before, made, other) => {
    const edited = structuredClone(before);
    applyChange(edited, made);
    expect(valueAt(edited, made.path)).toEqual(made.to);
    const isApart = made.path.some(
      (segment, at) => at < other.path.length && !sameValue(segment, other.path[at]),
    );
    if (isApart) expect(valueAt(edited, other.path)).toEqual(valueAt(before, other.path));
  });
  fc.assert(property, SEEDED);
});

it('is taken back by the same changes in reverse', () => {
  const property = fc.property(object, fc.array(change, { maxLength: 6 }), (before, changes) => {
    const edited = structuredClone(before);
    const back = changes.map((one) => {
      const to = structuredClone(valueAt(edited, one.path));
      applyChange(edited, one);
      return { path: one.path, to };
    });
    for (const one of back.toReversed()) applyChange(edited, one);
    // A field set in a list item that was not there leaves the bare item, so only fields are compared.
    for (const { path } of changes.filter(
      (one) => typeof one.path.at(-1) === 'string' || 'is' in one.path.at(-1),
    ))
      expect(valueAt(edited, path)).toEqual(valueAt(before, path));
  });
  fc.assert(property, SEEDED);
});

it('takes an empty value for an absent one, but never zero, false or empty text', () => {
  for (const empty of [null, [], {}, { limits: {} }])
    expect(sameValue(empty, undefined)).toBe(true);
  for (const value of [0, false, '', { limits: { cpu: 0 } }])
    expect(sameValue(value, undefined)).toBe(false);
  expect(sameValue(1, '1')).toBe(false);
});
