import fc from 'fast-check';
import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { validateMessage, validateView } from '../../sandbox/slack/validate.ts';
import { observe } from '../../src/incidents/lifecycle.ts';
import { card } from '../../src/slack/views/card.ts';
import { approvalDialog, detailsDialog } from '../../src/slack/views/dialog.ts';
import { digest } from '../../src/slack/views/digest.ts';
import { incidentLine, paged } from '../../src/slack/views/lists.ts';
import { evidenceReply, historyReply } from '../../src/slack/views/thread.ts';
import { MINUTE } from '../../src/text/duration.ts';
import { findingsIn, loadCase, NOW } from '../support/diagnose.ts';
import { checkAt, incidentWith, offer } from '../support/incidents.ts';

function viewsOf(incident) {
  const crowd = Array.from({ length: 40 }, () => incident);
  const messages = [
    card(incident, { now: NOW, mention: ['S1'] }),
    card({ ...incident, state: 'resolved', closedAt: NOW }, { now: NOW, mention: [] }),
    evidenceReply(incident),
    historyReply(incident, incident.history, true),
    digest(crowd, []),
    {
      text: 'List',
      blocks: paged(
        crowd.map((one) => incidentLine(one, undefined, NOW)),
        { command: '', page: 2 },
      ),
    },
  ];
  const approvable = incident.finding.remedies.filter(({ plan }) => plan);
  const dialogs = [
    detailsDialog(incident),
    ...approvable.map((one) => approvalDialog(incident, one)),
  ];
  const sent = JSON.parse(JSON.stringify({ messages, dialogs }));
  return {
    ...sent,
    problems: [...sent.messages.flatMap(validateMessage), ...sent.dialogs.flatMap(validateView)],
  };
}

const cases = readdirSync(new URL('../cases', import.meta.url)).filter((name) =>
  /^re(cor|por)/.test(name),
);

it.each(cases)('shows %s within Slack’s limits, with a button for each fix', (name) => {
  const { objects, now } = loadCase(name);
  for (const finding of findingsIn(objects, { now })) {
    const { messages, problems } = viewsOf(incidentWith(finding));
    expect(problems).toEqual([]);
    const buttons = JSON.stringify(messages[0]).match(/"action_id":"approve"/g) ?? [];
    expect(buttons).toHaveLength(finding.remedies.filter(({ plan }) => plan).length);
  }
});

it('keeps any text as text, and within the limits', () => {
  const piece = fc.constantFrom(
    '<!channel>',
    '<@U1>',
    '<https://evil.example|x>',
    '```',
    '&',
    '*',
    '🙂',
    'word ',
  );
  const text = fc
    .tuple(fc.array(piece, { minLength: 1, maxLength: 4 }), fc.constantFrom(1, 30, 3000))
    .map(([pieces, times]) => pieces.join('').repeat(times));
  const some = (item) => fc.array(item, { maxLength: 12 });
  const finding = fc.record({
    title: text,
    why: text,
    end: text,
    handoff: text,
    stuck: some(text),
    chain: some(text),
    warnings: some(text),
    steps: some(fc.record({ text, evidence: text, command: text, result: fc.constant('failed') })),
    remedies: some(
      fc.record({
        title: text,
        diff: fc.array(text, { minLength: 1, maxLength: 12 }),
        risk: fc.constantFrom('low', 'high'),
      }),
    ).map((all) => all.map(({ risk, ...rest }, at) => offer(`fix-${at}`, risk, rest))),
  });
  const property = fc.property(finding, (hostile) => {
    const { messages, dialogs, problems } = viewsOf(incidentWith(hostile));
    expect(problems).toEqual([]);
    expect(JSON.stringify([messages, dialogs])).not.toMatch(
      /<!channel|<@U1|<https:\/\/evil|`{4}|\\ud83d/,
    );
  });
  fc.assert(property, { seed: 3, numRuns: 40 });
});

it('shows every character of a long diff, and all that is confirmed', () => {
  const diff = Array.from({ length: 6 }, (_, at) => `+ ${'a&'.repeat(1900)}${at}`);
  const fix = offer('fix', 'high', { diff });
  fix.plan.attest = 'The VM is off. '.repeat(39);
  const { dialogs, problems } = viewsOf(incidentWith({ remedies: [fix] }));
  const { blocks } = dialogs[1];
  const shown = blocks.flatMap(({ text }) => /^```([^]*)```$/.exec(text?.text)?.[1] ?? []);
  expect(problems).toEqual([]);
  expect(shown.join('').replaceAll('\n', '').replaceAll('&amp;', '&')).toBe(diff.join(''));
  expect(blocks.at(-1).label.text).toBe(fix.plan.attest);
});

it('never shows only the start of a command', () => {
  const command = `kubectl delete pod ${'web '.repeat(400)} --dry-run=server`;
  const incident = incidentWith({ steps: [{ text: 'Try it', result: 'manual', command }] });
  expect(JSON.stringify(evidenceReply(incident))).not.toContain('kubectl delete');
});

it('does not show an alternative step without the step before it', () => {
  const failed = ['A', 'B', 'C'].map((text) => ({ text, result: 'failed' }));
  const manual = ['Free some cpu', 'Or add a node'].map((text) => ({ text, result: 'manual' }));
  const shown = JSON.stringify(
    card(incidentWith({ steps: [...failed, ...manual] }), { now: NOW, mention: [] }),
  );
  expect(shown).toContain('Free some cpu');
  expect(shown).not.toContain('Or add');
});

it('dates the end of a flapping incident from when its cause went, as its thread does', () => {
  const incident = { ...incidentWith(), reopenings: 2 };
  for (const now of [NOW, NOW + 15 * MINUTE]) observe(incident, { type: 'absent' }, checkAt(now));
  expect(incident.history.at(-1).text).toBe('Resolved after 10 min.');
  expect(JSON.stringify(card(incident, { now: NOW, mention: [] }))).toContain('after 10 min');
});

it('does not call a digest Resolved while one of its incidents is still stuck', () => {
  const closed = (...states) =>
    digest(
      states.map((state) => ({ ...incidentWith(), state })),
      [],
    ).text;
  expect(closed('resolved', 'resolved')).toMatch(/Resolved/);
  expect(closed('resolved', 'merged')).not.toMatch(/resolved/i);
  expect(digest([{ ...incidentWith(), unwatchedAt: NOW }], []).text).toMatch(/^Closed/);
});

it('does not promise to restore a temporary change in a cluster that is no longer watched', () => {
  const run = { title: 'Relax it', state: 'watching', temporary: {}, approvals: [], writes: [] };
  const incident = { ...incidentWith(), unwatchedAt: NOW, runs: [run] };
  const shown = JSON.stringify(card(incident, { now: NOW, mention: [] }));
  expect(shown).toMatch(/Not restored:. Relax it.*unstick.io\/restore/);
  expect(shown).not.toMatch(/restores itself|Watching/);
});
