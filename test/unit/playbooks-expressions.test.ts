import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pick } from '../../src/playbooks/declared/pick.ts';
import { evaluate, isAbsence, stepsTaken, toCel } from '../../src/playbooks/expression.ts';
import { reachOf } from '../../src/playbooks/sites.ts';
import { MINUTE } from '../../src/text/duration.ts';
import { ago, NOW } from '../support/diagnose.ts';
import {
  check,
  libraryOf,
  lock,
  playbook,
  run,
  sourceOf,
  STALE_LOCK,
  widget,
} from '../support/playbooks.ts';

const byName = (a, b) => a.localeCompare(b);

describe('cost', () => {
  it('evaluates each version of an object once, unless the clock was read', () => {
    const library = libraryOf(
      playbook({ when: 'object.spec.ends.exists(end, end != "" && timestamp(end) < now)', for: 0 }),
    );
    const source = sourceOf(library, [
      widget('timeless', { spec: { ends: ['', '', ''] } }),
      widget('timed', { spec: { ends: [ago(-10)] } }),
    ]);
    expect(check(library, source).stuck).toEqual([]);

    const before = stepsTaken();
    expect(check(library, source, NOW + 11 * MINUTE).stuck).toEqual(['timed']);
    expect(stepsTaken() - before).toBe(1);
  });

  it('keeps of a Pod only what is read, in one view for all its playbooks', () => {
    const onPods = (id, when) => playbook({ apiVersion: 'v1', kind: 'Pod', when }, { id });
    const library = libraryOf(
      onPods('a', "object.spec.containers.exists(c, c.image.endsWith(':latest'))"),
      onPods('b', 'object.spec.hostPID'),
    );
    const pod = widget('p', {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { labels: { app: 'web' } },
      spec: { nodeName: 'n', containers: [{ name: 'app', image: 'web:latest', args: ['x'] }] },
      status: { phase: 'Succeeded' },
    });
    const source = sourceOf(library, [pod]);
    const views = library.kinds.filter(({ kind }) => kind === 'Pod');

    expect(views.flatMap((view) => source.read(view).table.list())).toEqual([
      {
        metadata: { name: 'p', namespace: 'shop' },
        fields: { spec: { containers: [{ image: 'web:latest' }] } },
        lastChanges: expect.any(Array),
      },
    ]);
    expect(check(library, source).findings.map((finding) => finding.playbook)).toEqual(['a']);
  });

  it('gives the same answer on the kept fields as on the whole object', () => {
    const key = fc.constantFrom('a', 'b');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4, depthSize: 'xlarge' },
        fc.constantFrom('a', 'b', 1, true),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.record(
          { a: tie('value'), b: tie('value') },
          { requiredKeys: [], noNullPrototype: true },
        ),
      ),
    }));
    const wrappers = fc.array(
      fc.tuple(
        key,
        fc.constantFrom(
          '$.K',
          '$.K',
          "$['K']",
          '$[0]',
          '$.?K.orValue(object.b)',
          'dyn(size($))',
          "dyn('K' in $)",
          'dyn($.?K.hasValue())',
          "$.filter(x, x.K == 'a')",
          '$.map(x, x.K)',
          'dyn($.exists(x, has(x.K)))',
          "dyn($.all(object, object == 'K'))",
          'cel.bind(v, $, v.K)',
          '(object.K == 1 ? $ : object.a)',
          '$[object.K]',
        ),
      ),
      { maxLength: 3 },
    );
    const outcome = (source, object) => {
      try {
        return evaluate(source, { object });
      } catch (error) {
        return isAbsence(error) ? 'absent' : 'fault';
      }
    };
    fc.assert(
      fc.property(fc.record({ a: value, b: value }), wrappers, (object, steps) => {
        const source = steps.reduce(
          (inner, [k, form]) => form.replaceAll('K', k).replace('$', inner),
          'object',
        );
        const kept = pick(object, reachOf([{ source }]).field('object'), () => false);
        expect(outcome(source, kept)).toEqual(outcome(source, toCel(object)));
      }),
      { seed: 6, numRuns: 3000 },
    );
  });
});

describe('a faulty or slow expression', () => {
  const beside = (when, objects) =>
    run(libraryOf(STALE_LOCK, playbook({ when })), [lock('held'), ...objects]);

  it('is not one that meets an absent or null key', () => {
    const objects = [
      widget('none'),
      widget('null', { spec: { items: null } }),
      widget('empty', { spec: { items: [] } }),
    ];
    expect(beside('object.spec.items[0].size > 1', objects)).toMatchObject({
      stuck: ['held'],
      faults: [],
    });
  });

  it('that does not parse switches off its playbook alone, with the line', () => {
    const { stuck, faults } = beside('object.spec.size = 1', [widget('w')]);
    expect(stuck).toEqual(['held']);
    expect(faults).toEqual([
      expect.stringMatching(/mine is off.*1\.yaml:8: detect.when .*Compare with ==/),
    ]);
  });

  it('that fails on one object names it, and still judges the others', () => {
    const sized = (name, size) => widget(name, { spec: { size } });
    const { stuck, faults } = beside('object.spec.size > 1', [
      sized('odd', 'big'),
      sized('big', 2),
    ]);
    expect(stuck.toSorted(byName)).toEqual(['big', 'held']);
    expect(faults).toEqual([
      expect.stringMatching(/mine .*cannot judge Widget\/shop\/odd.*string/),
    ]);
  });

  it('that takes text for a time is told how to convert it', () => {
    const { faults } = beside("now - object.metadata.creationTimestamp > duration('1h')", [
      widget('w'),
    ]);
    expect(faults).toEqual([expect.stringMatching(/Wrap the field in timestamp\(\)/)]);
  });

  it('that loops for too long is stopped, even where its error is swallowed', () => {
    const loops =
      'object.spec.l.all(a, object.spec.l.all(b, (object.spec.l) // why\n .all(c, object.spec.l.all(d, true)))) || true';
    const { stuck, faults } = beside(loops, [widget('w', { spec: { l: Array(1000).fill(1) } })]);
    expect(stuck).toEqual(['held']);
    expect(faults).toEqual([expect.stringMatching(/mine .*is off.*more than 100000 steps/)]);
  });

  it('that is too dear over all objects is stopped', () => {
    const many = Array.from({ length: 70 }, (_, at) =>
      widget(`w${at}`, { spec: { l: Array(300).fill(1) } }),
    );
    const { stuck, faults } = beside('object.spec.l.all(a, object.spec.l.exists(b, true))', many);
    expect(stuck).toEqual(['held']);
    expect(faults).toEqual([expect.stringMatching(/off until a restart/)]);
  });

  it('cannot come of a pattern that backtracks, and patterns are RE2', () => {
    const texts = [
      widget('hard', { spec: { text: `${'a'.repeat(5000)}!` } }),
      widget('match', { spec: { text: 'AAA' } }),
    ];
    const { stuck, faults } = beside("object.spec.text.matches('(?i)^(a+)+$')", texts);
    expect({ stuck: stuck.toSorted(byName), faults }).toEqual({
      stuck: ['held', 'match'],
      faults: [],
    });
  });
});
