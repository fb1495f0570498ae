import fc from 'fast-check';
import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { batchesOf } from '../../src/cluster/live/batches.ts';

const metadata = { resourceVersion: '7', continue: 'more' };

function read(text, size, kind = {}) {
  const chunks = text.match(new RegExp(`[^]{1,${size}}`, 'g'));
  return Readable.from(batchesOf(Readable.from(chunks), kind)).toArray();
}

// A StatefulSet's claim templates start just as items do.
const nested = fc.array(fc.constant({ metadata: { name: 'data' } }), { maxLength: 3 });
const name = fc.oneof(fc.string(), fc.constant(',{"metadata":{"items":['));
const items = fc.array(
  fc.tuple(name, nested).map(([one, inner]) => ({ metadata: { name: one }, items: inner })),
);

it('gives every item once and in order, however the text is cut', () =>
  fc.assert(
    fc.asyncProperty(items, fc.boolean(), fc.nat(300), async (all, isCustom, size) => {
      const list = isCustom ? { items: all, metadata } : { metadata, items: all };
      const batches = await read(JSON.stringify(list), size + 1);

      expect(batches.flatMap((batch) => batch.items)).toEqual(all);
      expect(batches.at(-1).metadata).toEqual(metadata);
    }),
    { seed: 1, numRuns: 300 },
  ));

it('leaves out managed fields and nothing else, unless the kind needs them', () => {
  const awkward = fc.oneof(fc.string(), fc.constantFrom(',"managedFields":[]', ']', '[', '\\'));
  const entries = fc.array(fc.record({ fieldsV1: fc.dictionary(awkward, fc.constant({})) }));
  const spec = { size: 1, managedFields: [['not the metadata']] };
  return fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(awkward, entries)), fc.nat(300), async (all, size) => {
      const whole = all.map(([one, managedFields]) => ({
        metadata: { name: one, managedFields },
        spec,
      }));
      const itemsFor = async (kind) =>
        (await read(JSON.stringify({ metadata, items: whole }), size + 1, kind)).flatMap(
          (batch) => batch.items,
        );

      expect(await itemsFor({})).toEqual(all.map(([one]) => ({ metadata: { name: one }, spec })));
      expect(await itemsFor({ needsManagedFields: true })).toEqual(whole);
    }),
    { seed: 1, numRuns: 200 },
  );
});

const pods = Array.from({ length: 100 }, (_, at) => ({ metadata: { name: `pod-${at}` } }));
const page = JSON.stringify({ metadata, items: pods });

it('names the next page long before this one has ended', async () => {
  const [first] = await read(page, 200);

  expect(first.metadata.continue).toBe('more');
  expect(first.items.length).toBeLessThan(10);
});

it('does not take a list that ends between two items for a whole one', async () => {
  await expect(read(page.slice(0, -2), 200)).rejects.toThrow(/not JSON/);
});
