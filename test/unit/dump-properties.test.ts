import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { Fault } from '../../src/cluster/dump/fault.ts';
import { asJson, asYaml, listOf, readChunked } from '../support/dump.ts';

const runs = { seed: 1, numRuns: 300 };

const syntax = fc.constantFrom(
  ...Array.from('{}[],:"\'\\#&*|>- \n\ta é😀'),
  '\r\n',
  '---',
  '- ',
  'items:',
  '"items":[',
  'kind: List',
  'Warning: ',
  '$ ',
  '```',
);
const text = fc.string({ unit: syntax, maxLength: 12 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(null, true, 0, -1.5),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('items', 'kind', 'a b'), tie('value')),
  ),
}));
const objects = fc.array(
  value.map((spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec })),
  { minLength: 1, maxLength: 4 },
);
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const printer = fc.constantFrom<(list: unknown) => string>(
  JSON.stringify,
  asJson,
  asYaml,
  stringify,
);

/** What a reader makes of the content: its objects, or the fault. Any other error fails the test. */
async function outcome(content: string | Uint8Array, chunkSizes?: number[]) {
  try {
    return await readChunked(content, chunkSizes);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return `${error.line}: ${error.message}`;
  }
}

it('gives the objects of a plain parse, however the bytes are chunked', async () => {
  const encoding = fc.constantFrom<BufferEncoding>('utf8', 'utf16le');
  await fc.assert(
    fc.asyncProperty(objects, printer, encoding, sizes, async (items, print, saved, chunkSizes) => {
      const content = print(listOf(items));
      const seen = await readChunked(Buffer.from(`\uFEFF${content}`, saved), chunkSizes);
      expect(seen.objects).toEqual(parse(content).items);
    }),
    runs,
  );
});

it('refuses a list that is cut anywhere', async () => {
  await fc.assert(
    fc.asyncProperty(objects, printer, fc.nat(), async (items, print, cut) => {
      const content = print(listOf(items)).trimEnd();
      expect(await outcome(content.slice(0, cut % content.length))).toBeTypeOf('string');
    }),
    runs,
  );
});

it('treats junk the same in any chunking, and never crashes', async () => {
  const damaged = fc.tuple(objects, printer, fc.nat(), text).map(([items, print, at, damage]) => {
    const content = print(listOf(items));
    return content.slice(0, at % content.length) + damage + content.slice(at % content.length);
  });
  const noise = fc.string({ unit: syntax, size: 'medium' });
  const junk = fc.oneof(
    damaged,
    noise,
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
  await fc.assert(
    fc.asyncProperty(junk, sizes, async (content, chunkSizes) => {
      expect(await outcome(content, chunkSizes)).toEqual(await outcome(content));
    }),
    { ...runs, numRuns: 1000 },
  );
});
