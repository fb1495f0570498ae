import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { nag, snooze } from '../../src/incidents/attention.ts';
import { observe } from '../../src/incidents/lifecycle.ts';
import { match } from '../../src/incidents/matching.ts';
import { MINUTE } from '../../src/text/duration.ts';
import { NOW } from '../support/diagnose.ts';
import { checkAt, EVERY, incidentWith, sighting, signed } from '../support/incidents.ts';

const ABSENT = { type: 'absent' };
const seen = (finding) => ({ type: 'seen', sighting: sighting(finding) });
const cause = (key, subjects, more = {}) => ({
  key,
  subjects,
  overdue: true,
  quiet: false,
  ...more,
});
const spoken = ({ history }) => history.filter(({ quiet }) => !quiet).map(({ action }) => action);

describe('matching', () => {
  const web = ['Deployment/shop/web'];

  it('keeps an incident whose pods were replaced, though they are not overdue yet', () => {
    const incident = incidentWith();
    const young = cause('first', web, { overdue: false });
    expect(match([young], [incident]).matched.get(incident.id)).toBe(young);
  });

  it('keeps an incident whose cause has moved one link on', () => {
    const incident = incidentWith();
    expect(match([cause('second', web)], [incident])).toMatchObject({
      unmatched: [],
      matched: { size: 1 },
    });
  });

  it('lets an incident go when what is left is normal', () => {
    expect(match([cause('starting', web, { quiet: true })], [incidentWith()]).matched.size).toBe(0);
  });

  it('opens a new incident for a new cause after the old one was resolved', () => {
    const resolved = { ...incidentWith(), state: 'resolved' };
    expect(match([cause('second', web)], [resolved]).unmatched).toHaveLength(1);
    expect(match([cause('first', web)], [resolved]).unmatched).toEqual([]);
  });

  it('merges, and does not resolve, an incident whose objects now wait on another', () => {
    const kept = incidentWith();
    const other = incidentWith({ key: 'second' }, ['Node/worker-1']);
    const { absorbed } = match([cause('first', [...web, 'Node/worker-1'])], [other, kept]);
    expect([...absorbed]).toEqual([[other.id, kept.id]]);
  });
});

describe('checks', () => {
  it('resolves only after two clear checks in a row', () => {
    const incident = incidentWith();
    [ABSENT, seen(), ABSENT].forEach((observation, at) =>
      observe(incident, observation, checkAt(NOW + at * EVERY)),
    );
    expect(incident.state).toBe('open');
    observe(incident, ABSENT, checkAt(NOW + 3 * EVERY));
    expect(incident.state).toBe('resolved');
  });

  it('says that it cannot see, and keeps the cause, under a new blind spot', () => {
    const incident = incidentWith();
    observe(incident, seen({ key: 'guess' }), checkAt(NOW, ['Node']));
    observe(incident, ABSENT, checkAt(NOW + 10 * MINUTE, ['Node']));
    expect(incident).toMatchObject({
      state: 'open',
      finding: { key: 'first' },
      hidden: { told: true },
    });
  });

  it.each([
    ['resolved', 'shop'],
    ['open', 'fleet'],
  ])('is %s in %s while a workload cluster of fleet cannot be read', (state, namespace) => {
    const incident = incidentWith();
    incident.facets.namespaces = [namespace];
    const blind = ['Workload cluster fleet/alpha: unreachable'];
    for (const now of [NOW, NOW + MINUTE]) observe(incident, ABSENT, checkAt(now, blind));
    expect(incident.state).toBe(state);
  });

  it('takes another cause seriously only once a fix has had time to work', () => {
    const incident = incidentWith();
    incident.runs.push({ state: 'watching', title: 'Fix', appliedAt: NOW });
    observe(incident, seen({ key: 'second' }), checkAt(NOW + EVERY));
    expect(spoken(incident)).toEqual([]);
    observe(incident, seen({ key: 'second' }), checkAt(NOW + 4 * EVERY));
    expect(spoken(incident)).toEqual(['cause-changed']);
  });

  it('reports a fix that was applied and did not clear the incident', () => {
    const incident = incidentWith();
    incident.runs.push({ state: 'watching', title: 'Fix', appliedAt: NOW, clearsWithinMs: MINUTE });
    observe(incident, seen(), checkAt(NOW + MINUTE - 1));
    expect(incident.runs[0].state).toBe('watching');
    observe(incident, seen(), checkAt(NOW + MINUTE));
    expect(spoken(incident)).toEqual(['not-fixed']);
  });

  it('records that a fix did not clear an incident that was then merged', () => {
    const incident = incidentWith();
    incident.runs.push({ state: 'watching', title: 'Fix', appliedAt: NOW });
    observe(incident, { type: 'absorbed', into: 'other' }, checkAt(NOW + EVERY));
    expect(incident.history.map(({ action }) => action)).toEqual(['opened', 'merged', 'not-fixed']);
    expect(spoken(incident)).toEqual(['merged']);
  });

  it('is never resolved by a check that was blind or saw it, and says little however it flaps', () => {
    const step = fc.record({
      type: fc.constantFrom('seen', 'absent', 'absent', 'moving'),
      blind: fc.boolean(),
      wait: fc.constantFrom(EVERY, 20 * MINUTE),
    });
    const property = fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
      const incident = incidentWith();
      let now = NOW;
      let clearChecks = 0;
      for (const [at, { type, blind, wait }] of steps.entries()) {
        const wasOpen = incident.state === 'open';
        observe(
          incident,
          type === 'seen' ? seen() : { type },
          checkAt((now += wait), blind ? [`kind-${at}`] : []),
        );
        clearChecks = type === 'absent' && !blind ? clearChecks + 1 : 0;
        if (wasOpen && incident.state === 'resolved') expect(clearChecks).toBeGreaterThan(1);
        if (type === 'seen') expect(incident.state).toBe('open');
      }
      expect(spoken(incident).filter((action) => action !== 'sighted').length).toBeLessThanOrEqual(
        5,
      );
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

describe('reminders', () => {
  const route = { remindAfter: 15 * MINUTE, escalateAfter: 30 * MINUTE, escalateTo: ['S1'] };
  const nagFor = (incident, minutes) => {
    for (let minute = 0; minute <= minutes; minute++) nag(incident, route, NOW + minute * MINUTE);
    return spoken(incident);
  };

  it('reminds once and escalates once', () => {
    expect(nagFor(incidentWith(), 29)).toEqual(['reminded']);
    expect(nagFor(incidentWith(), 600)).toEqual(['reminded', 'escalated']);
  });

  it('leaves alone what is acknowledged, silenced or not critical', () => {
    expect(nagFor({ ...incidentWith(), acknowledged: signed('U1') }, 60)).toEqual([]);
    expect(nagFor({ ...incidentWith(), silence: {} }, 60)).toEqual([]);
    expect(nagFor(incidentWith({ severity: 'warning' }), 60)).toEqual([]);
  });

  it('is quiet during a snooze, and speaks when it ends', () => {
    const incident = incidentWith();
    snooze(incident, 120 * MINUTE, signed('U1'));
    expect(nagFor(incident, 119)).toEqual([]);
    expect(nagFor(incident, 121)).toEqual(['woken']);
  });
});
