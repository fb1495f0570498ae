import { expect, it } from 'vitest';
import { Routes } from '../../src/config/routes.ts';
import { configFile } from '../../src/config/schema.ts';
import { unsilence } from '../../src/slack/commands/silence.ts';
import { submit } from '../../src/slack/listeners/approving.ts';
import { People } from '../../src/slack/people.ts';
import { approvalDialog } from '../../src/slack/views/dialog.ts';
import { incidentWith, offer } from '../support/incidents.ts';

const inGrid = (teams, more = {}) => ({ team_id: 'T2', enterprise_user: { teams }, ...more });
const profiles = {
  UBOTH: inGrid(['T2', 'T1']),
  UELSEWHERE: inGrid(['T2']),
  UGUEST: inGrid(['T2', 'T1'], { is_restricted: true }),
};
const people = new People({
  teamId: 'T1',
  web: { users: { info: async ({ user }) => ({ user: profiles[user] }) } },
});
const here = (id) => ({ id, teamId: 'T1' });

function contextWith(incident, config = { approvers: 'U1' }) {
  const audited = [];
  return {
    audited,
    people,
    fleet: ['prod'],
    settings: { routes: new Routes(configFile.parse(config)) },
    incidents: {
      get: async () => structuredClone(incident),
      update: async (_, change) => ({ result: change(incident) }),
    },
    database: { record: async ({ text }) => audited.push(text) },
    brakes: { frozen: async () => undefined },
    asker: { ask: async () => {} },
    queues: { remediate() {}, notify() {}, check() {} },
  };
}

it("knows a member in an Enterprise Grid whose clicks carry another workspace's ID", async () => {
  const senders = Object.keys(profiles).map((id) => ({ id, teamId: 'T2' }));
  const members = await Promise.all(senders.map((one) => people.isFullMember(one)));
  expect(members).toEqual([true, false, false]);
  const listed = senders.map((one) => people.isListed(one, ['UBOTH', 'UELSEWHERE']));
  expect(await Promise.all(listed)).toEqual([true, false, false]);
});

it('does not take "Show the plan" for an approval once the dry run passes', async () => {
  const fix = offer('fix', 'medium', { input: { label: 'Limit', value: '8' } });
  const incident = incidentWith({ remedies: [fix] });
  const dialog = approvalDialog(incident, fix, 'The dry run failed.');
  const view = { ...dialog, state: { values: { value: { value: { value: '8' } } } } };

  const { finish } = await submit(here('U1'), view, contextWith(incident));
  const next = await finish();
  expect(incident.runs).toEqual([]);
  expect(next.submit.text).toBe('Approve');
});

it('does not skip the typed name for a plan that is away when the dialog is submitted', async () => {
  const fix = offer('fix', 'high');
  const incident = incidentWith({ remedies: [fix] });
  const view = { ...approvalDialog(incident, fix), state: { values: {} } };
  const context = contextWith(incident);

  incident.finding.remedies = [];
  const { finish } = await submit(here('U1'), view, context);
  incident.finding.remedies = [fix];
  await expect(finish()).rejects.toThrow(/no longer on offer/);
  expect(incident.approvals).toEqual([]);
  expect(context.audited).toHaveLength(1);
});

it("does not let one route's approver end a silence that holds on others too", async () => {
  const routes = [{ name: 'shop', match: { namespace: 'shop' }, approvers: 'U1, U2' }];
  const removed = [];
  const silences = {
    active: async () => [{ id: 'abc123', text: 'cluster=prod', routes: ['shop', 'default'] }],
    remove: async (_, by) => removed.push(by),
  };
  const context = { ...contextWith(undefined, { approvers: 'U1', routes }), silences };
  const end = (id) => unsilence.run({ sender: here(id), words: ['abc123'] }, context);

  await expect(end('U2')).rejects.toThrow(/routes for which you are not an approver/);
  await end('U1');
  expect(removed).toEqual(['U1']);
});
