import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pick } from '../../src/playbooks/declared/pick.ts';
import { evaluate, isAbsence, stepsTaken, toCel } from '../../src/playbooks/expression.ts';
import { reachOf } from '../../src/playbooks/sites.ts';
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
const MINUTE = 60_000;
const condition = (type, status, minutes) => ({ type, status, lastTransitionTime: ago(minutes) });
const managed = (minutes, fieldsV1) => ({ time: ago(minutes), fieldsV1 });
const OWNS_LOCK = { 'f:metadata': { 'f:labels': { 'f:lock': {} } } };

describe("a team's own playbook", () => {
  it('finds the lock that is held, and no other', () => {
    const objects = [
      lock('held'),
      lock('free', { labels: { lock: 'free' } }),
      lock('bare', { labels: null }),
    ];
    const { findings, faults } = run(libraryOf(STALE_LOCK), objects);

    expect(faults).toEqual([]);
    expect(findings).toMatchObject([
      {
        playbook: 'stale-lock',
        severity: 'warning',
        title: 'A migration lock is still held',
        why: 'Lock held was never released.',
        stuck: ['ConfigMap/shop/held'],
        steps: [{ text: 'Ask the team that owns it.', result: 'manual' }],
      },
    ]);
  });

  it('runs the checks of its steps, and takes an absent field for unknown', () => {
    const steps = [
      {
        text: 'a',
        check: 'object.spec.size + 1 == 3',
        evidence: '{{ object.spec.size }} of {{ object.spec.?most }}',
      },
      {
        text: 'b',
        check: 'timestamp(object.metadata.creationTimestamp) > now',
        evidence: '{{ now - timestamp(object.metadata.creationTimestamp) }}',
      },
      { text: 'c', check: 'object.status.ready', command: 'kubectl logs {{ object.spec.pod }}' },
      { text: 'e', check: 'object.spec.size == 2 ? null : false' },
      { text: 'd', when: 'object.status.ready' },
    ];
    const library = libraryOf(playbook({ when: true }, { steps }));
    const { findings, faults } = run(library, [widget('w', { spec: { size: 2, pod: 'a; rm x' } })]);

    expect(faults).toEqual([]);
    expect(findings[0].steps).toMatchObject([
      { result: 'passed', evidence: '2 of unknown' },
      { result: 'failed', evidence: '24 h' },
      { result: 'unknown', command: "kubectl logs 'a; rm x'" },
      { result: 'unknown' },
    ]);
  });

  it('makes one incident of the objects that groupBy says belong together', () => {
    const library = libraryOf(
      playbook({ when: true, groupBy: 'object.spec.db' }, { title: '{{ count }} wait' }),
    );
    const objects = ['a', 'a', 'b'].map((db, at) => widget(`w${at}`, { spec: { db } }));

    expect(run(library, objects).findings.map(({ title }) => title)).toEqual(['2 wait', '1 wait']);
  });

  it('honours the ignore annotation', () => {
    const ignored = lock('held', { annotations: { 'unstick.io/ignore': 'true' } });
    expect(run(libraryOf(STALE_LOCK), [ignored]).findings).toEqual([]);
  });

  it('says when a dump lacks its kind, or the kind is mistyped', () => {
    expect(run(libraryOf(STALE_LOCK), [widget('w')]).blindSpots).toContain(
      'The dump has no ConfigMap objects, which hides what stale-lock would find.',
    );
    expect(
      run(libraryOf(STALE_LOCK.replace('ConfigMap', 'Configmap')), [lock('a')]).faults,
    ).toEqual([expect.stringMatching(/detects Configmap.* It has ConfigMap/)]);
  });
});

describe('when a wait began', () => {
  it('is when the field was set, not when the object was made or another field changed', () => {
    const data = { 'f:data': {} };
    const { stuck, waiting } = run(libraryOf(STALE_LOCK), [
      lock('just-taken', { managedFields: [managed(1440, data), managed(1, OWNS_LOCK)] }),
      lock('long-held', { managedFields: [managed(1, data), managed(60, OWNS_LOCK)] }),
    ]);
    expect({ stuck, waiting }).toEqual({ stuck: ['long-held'], waiting: 1 });
  });

  it.each([
    "conditions.Ready.status == 'False'",
    "object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')",
  ])('is the transition of the condition named in %s', (when) => {
    const withReady = (name, minutes) =>
      widget(name, {
        metadata: { managedFields: [managed(0, { 'f:status': { 'f:conditions': {} } })] },
        status: {
          conditions: [condition('Ready', 'False', minutes), condition('Synced', 'True', 0)],
        },
      });
    expect(
      run(libraryOf(playbook({ when })), [withReady('new', 5), withReady('old', 45)]).stuck,
    ).toEqual(['old']);
  });

  it('is the newest condition in a dump without managedFields', () => {
    const failed = (name, minutes) =>
      widget(name, {
        status: { phase: 'Failed', conditions: [condition('Ready', 'False', minutes)] },
      });
    const library = libraryOf(playbook({ when: "object.status.phase == 'Failed'" }));
    expect(run(library, [failed('new', 5), failed('old', 45)]).stuck).toEqual(['old']);
  });

  it('is the deletion, for a playbook about deleted objects', () => {
    const deleted = (name, minutes) =>
      widget(name, { metadata: { deletionTimestamp: ago(minutes) } });
    const library = libraryOf(playbook({ when: 'has(object.metadata.deletionTimestamp)' }));
    expect(run(library, [deleted('new', 5), deleted('old', 45)]).stuck).toEqual(['old']);
  });

  it('is what `since` says, and a value that is no time is a fault', () => {
    const library = libraryOf(playbook({ when: true, since: 'object.spec.at' }));
    const at = (name, time) => widget(name, { spec: { at: time } });
    const { stuck, faults } = run(library, [at('new', ago(5)), at('odd', '7'), at('old', ago(45))]);

    expect(stuck).toEqual(['old']);
    expect(faults).toEqual([expect.stringMatching(/Widget\/shop\/odd.*detect.since.*not a time/)]);
  });

  it('is not restarted by writes while a live object keeps waiting, but is once it stops', () => {
    const library = libraryOf(STALE_LOCK);
    const source = Object.assign(sourceOf(library, []), { origin: 'live' });
    const stuckAfterWrite = (minute, value) => {
      source.add(
        lock('a', { labels: { lock: value }, managedFields: [managed(-minute, OWNS_LOCK)] }),
      );
      return check(library, source, NOW + minute * MINUTE).stuck;
    };

    expect(stuckAfterWrite(0, 'held')).toEqual([]);
    expect(stuckAfterWrite(31, 'held')).toEqual(['a']);
    expect(stuckAfterWrite(32, 'free')).toEqual([]);
    expect(stuckAfterWrite(33, 'held')).toEqual([]);
  });
});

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
