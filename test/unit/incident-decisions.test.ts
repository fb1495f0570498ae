import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Routes } from '../../src/config/routes.ts';
import { configFile } from '../../src/config/schema.ts';
import { approve, deny, enterValue, offerAgain, undo } from '../../src/incidents/decisions.ts';
import { observe } from '../../src/incidents/lifecycle.ts';
import { routeDeciding, ticketFor } from '../../src/incidents/standing.ts';
import { DAY, MINUTE } from '../../src/text/duration.ts';
import { NOW } from '../support/diagnose.ts';
import { checkAt, incidentWith, offer, sighting, signed } from '../support/incidents.ts';

function offering(risk, more) {
  const incident = incidentWith({ remedies: [offer('fix', risk, more)] });
  return { incident, ticket: ticketFor(incident, incident.finding.remedies[0]) };
}
const replan = (incident, risk) =>
  observe(
    incident,
    { type: 'seen', sighting: sighting({ remedies: [offer('fix', risk, { hash: 'other' })] }) },
    checkAt(NOW),
  );

it('takes an approval on a card that is days old', () => {
  const { incident, ticket } = offering('low');
  expect(approve(incident, ticket, signed('U1', NOW + 9 * DAY))).toBeUndefined();
  expect(incident.runs).toHaveLength(1);
});

it('refuses an approval for a plan that has changed since the card was read', () => {
  const { incident, ticket } = offering('low');
  replan(incident, 'low');
  expect(approve(incident, ticket, signed('U1'))).toMatch(/plan has changed/);
});

it('does not count a first approval that has lapsed, or that was for another plan', () => {
  const { incident, ticket } = offering('high');
  approve(incident, ticket, signed('U1'));
  approve(incident, ticket, signed('U2', NOW + 30 * MINUTE));
  replan(incident, 'high');
  approve(
    incident,
    ticketFor(incident, incident.finding.remedies[0]),
    signed('U3', NOW + 31 * MINUTE),
  );
  expect(incident.runs).toEqual([]);
});

it('does not take a repeated click for a new approval once the run is over', () => {
  const { incident, ticket } = offering('low');
  approve(incident, ticket, signed('U1'));
  incident.runs[0].state = 'refused';
  expect(approve(incident, ticket, signed('U1'))).toMatch(/plan has changed/);
});

it('refuses a plan whose dry run failed', () => {
  const { incident, ticket } = offering('low');
  incident.previews['fix-hash'] = { at: NOW, problem: 'forbidden' };
  expect(approve(incident, ticket, signed('U1'))).toMatch(/dry run failed: forbidden/);
});

it('keeps a denial though the plan changes', () => {
  const { incident, ticket } = offering('low');
  deny(incident, ticket, signed('U1'));
  replan(incident, 'low');
  expect(
    approve(incident, ticketFor(incident, incident.finding.remedies[0]), signed('U2')),
  ).toMatch(/denied/);
});

it('does not keep a secret that is pasted as a value', () => {
  const { incident, ticket } = offering('medium', { input: { label: 'CA', value: '' } });
  expect(enterValue(incident, ticket, '-----BEGIN EC PRIVATE KEY-----\nabc', signed('U1'))).toMatch(
    /secret/,
  );
  expect(JSON.stringify(incident)).not.toContain('PRIVATE');
});

it('offers no one-click Undo of a lasting high-risk change', () => {
  const { incident, ticket } = offering('high');
  for (const user of ['U1', 'U2']) approve(incident, ticket, signed(user));
  const [run] = incident.runs;
  Object.assign(run, {
    state: 'fixed',
    writes: [{ write: offer('fix').plan.writes[0], state: 'made' }],
  });
  expect(undo(incident, run.id, signed('U1'))).toMatch(/cannot be undone/);
});

it("leaves a node to the default approvers, though the incident is on a namespace's route", () => {
  const routes = new Routes(
    configFile.parse({ routes: [{ name: 'shop', match: { namespace: 'shop' } }] }),
  );
  const deciding = (...namespaces) =>
    routeDeciding(
      sighting().facets,
      namespaces.map((namespace) => ({ target: { namespace } })),
      routes,
    ).name;
  expect([deciding('shop'), deciding(undefined), deciding('shop', 'billing')]).toEqual([
    'shop',
    'default',
    'default',
  ]);
});

it('runs a high-risk plan only on two people’s live approvals, one run at a time, whatever is clicked', () => {
  const step = fc.record({
    act: fc.constantFrom(approve, approve, approve, deny, offerAgain, ({ runs }) =>
      runs.forEach((run) => (run.state = 'refused')),
    ),
    user: fc.constantFrom('U1', 'U2', 'U3'),
    stale: fc.boolean(),
    wait: fc.constantFrom(0, 16 * MINUTE),
  });
  let runs = 0;
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    const { incident, ticket } = offering('high');
    let now = NOW;
    for (const { act, user, stale, wait } of steps) {
      act(
        incident,
        stale ? ticket : ticketFor(incident, incident.finding.remedies[0]),
        signed(user, (now += wait)),
      );
      expect(incident.runs.filter(({ state }) => state === 'queued').length).toBeLessThan(2);
    }
    for (const {
      approvals: [first, second],
    } of incident.runs) {
      expect(first.by.id).not.toBe(second.by.id);
      expect(second.at - first.at).toBeLessThan(30 * MINUTE);
      runs++;
    }
  });
  fc.assert(property, { seed: 11, numRuns: 300 });
  expect(runs).toBeGreaterThan(20);
});

it("gives a say over a node by the node's labels, but not by those of a pod on it", () => {
  const routes = new Routes(
    configFile.parse({ routes: [{ name: 'shop', match: { labels: { team: 'shop' } } }] }),
  );
  const labels = { team: 'shop' };
  const deciding = (namespace, clusterLabels) =>
    routeDeciding(
      { ...sighting().facets, labels, clusterLabels },
      [{ target: { namespace } }],
      routes,
    ).name;
  expect([deciding('shop', {}), deciding(undefined, {}), deciding(undefined, labels)]).toEqual([
    'shop',
    'default',
    'shop',
  ]);
});
