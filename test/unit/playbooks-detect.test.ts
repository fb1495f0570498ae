import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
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

  it.each([
    ['printf %s {{ object.spec.text }}', `a'"$(echo b)`],
    [`printf %s "it's" {{ object.spec.text }}`, `it'sa'"$(echo b)`],
    ['printf %s "{{ object.spec.text }}"', 'a____echo b_'],
    [`printf %s '{"a":"{{ object.spec.text }}"}'`, '{"a":"a____echo b_"}'],
  ])("keeps an object's text from running in %s", (command, printed) => {
    const library = libraryOf(playbook({ when: true }, { steps: [{ text: 'a', command }] }));
    const [{ steps }] = run(library, [widget('w', { spec: { text: `a'"$(echo b)` } })]).findings;
    expect(execFileSync('sh', ['-c', steps[0].command], { encoding: 'utf8' })).toBe(printed);
  });

  it('says when a live cluster has nearly its kind', () => {
    const library = libraryOf(STALE_LOCK.replace('ConfigMap', 'ConfigMpa'));
    const source = Object.assign(sourceOf(library, [lock('a')]), { origin: 'live' });
    expect(check(library, source).faults).toEqual([expect.stringMatching(/It has ConfigMap/)]);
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
