import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { node } from '../../sandbox/cluster/builders.ts';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { SelectorIndex, selects } from '../../src/diagnosis/selectors.ts';
import { runPreflight } from '../../src/jobs/preflight.ts';
import { takeTarget } from '../../src/slack/commands/preflight.ts';
import { wordsOf } from '../../src/slack/commands/typed.ts';
import { preflightView } from '../../src/slack/views/preflight.ts';
import { library } from '../support/diagnose.ts';
import { app, asStored, budget } from '../support/preflight.ts';

function sourceOf(objects) {
  const source = new DumpSource();
  for (const object of asStored(objects).flat(Infinity)) source.add(object);
  return source;
}

describe('what is typed', () => {
  it.each([
    ['Node Worker-1?', { node: 'worker-1', surge: false }],
    [
      'no/<http://ip-10-0-0-1.ec2.internal|ip-10-0-0-1.ec2.internal>',
      { node: 'ip-10-0-0-1.ec2.internal', surge: false },
    ],
    ['—surge `upgrade`', { surge: true }],
  ])('reads %s', (text, target) => {
    expect(takeTarget(wordsOf(text))).toEqual(target);
  });

  it.each(['', 'node', 'pod/web', 'node a b', 'upgrde'])('refuses "%s"', (text) => {
    expect(() => takeTarget(wordsOf(text))).toThrow(/node\/<name>, or upgrade/);
  });
});

describe('in the bot', () => {
  const long = (at) => `${at}-<!channel>-${'x'.repeat(230)}`;
  const crowd = () =>
    sourceOf(
      Array.from({ length: 400 }, (_, at) => [
        node(long(at)),
        app(long(at), [long(at)], { namespace: `ns${at}` }),
        budget(long(at), { minAvailable: 1 }, `ns${at}`),
      ]),
    );

  it("keeps the answer within Slack's limits, and says how much it left out", async () => {
    const blocks = preflightView('prod', await runPreflight({}, crowd(), { library }));
    const text = JSON.stringify(blocks);
    expect(text.length).toBeLessThan(10_000);
    expect(text).not.toContain('<!channel>');
    expect(text).toContain('400 blockers');
    expect(Number(/And (\d+) more/.exec(text)[1]) + text.match(/🔴/g).length).toBe(400);
  });

  it('checks one upgrade at a time', async () => {
    const source = crowd();
    const first = runPreflight({}, source, { library });
    await expect(runPreflight({}, source, { library })).rejects.toThrow(/being checked/);
    await first;
    await expect(runPreflight({}, source, { library })).resolves.toMatchObject({
      verdict: 'blocked',
    });
  });
});

it('finds by index the same selectors as by trying each', () => {
  const [key, value] = [fc.constantFrom('a', 'b', 'c'), fc.constantFrom('', 'x', 'y')];
  const labels = fc.dictionary(key, value, { maxKeys: 3 });
  const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
  const matchExpressions = fc.array(
    fc.record({ key, operator, values: fc.array(value, { maxLength: 3 }) }),
    { maxLength: 2 },
  );
  const selector = fc.option(fc.record({ matchLabels: labels, matchExpressions }), {
    nil: undefined,
  });
  fc.assert(
    fc.property(fc.array(selector), labels, (selectors, own) => {
      expect(new SelectorIndex(selectors, (one) => one).selecting(own)).toEqual(
        selectors.filter((one) => selects(one, own)),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});
