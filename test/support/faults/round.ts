/** One incident from alert to Resolved with faults on the way, and what must hold whatever they were. */
import assert from 'node:assert/strict';
import { BOT_USER, until } from '../../../sandbox/cluster/index.ts';
import { auditHead, readAudit, verifyAudit } from '../../../src/incidents/audit.ts';
import { FAULTS, STEPS } from './catalog.ts';

const CROWD = 20;
/** A person who sees no reaction to a click tries again after this long. */
const CLICK_AGAIN_MS = 5000;

export const isStep = (step, gate) => (request) =>
  Object.assign({}, ...Object.values(STEPS))[step](request, gate.name);

/**
 * `strikes` are `{ step, when, fault }`. With `crowd`, twenty people click at once, and Slack repeats
 * a click at the end. Returns the round, with the strikes that met their request.
 */
export async function playRound(rig, name, strikes, { crowd = false, timeoutMs = 110_000 } = {}) {
  const { slack, rules } = rig;
  const gate = rig.gate(name);
  const round = { gate, struck: [], approvers: new Set() };
  const wait = (what, condition) => until(condition, { what: `${gate.name}: ${what}`, timeoutMs });
  const shows = (wanted) => gate.cards().find(({ plainText }) => wanted.test(plainText));
  const hasStruck = (pattern) => round.struck.filter(({ fault }) => pattern.test(fault)).length;
  const wrote = (step) =>
    rig.requests().some((request) => request.status === 200 && isStep(step, gate)(request));

  // One fault at a time, though the bot need not have got over the last.
  let recovered = Promise.resolve();
  function arm(...phases) {
    const own = strikes.filter(({ step }) => phases.some((phase) => step in STEPS[phase]));
    const lifts = own.map((strike) => {
      const hook = (request) => {
        const recoveries = [];
        const verdict = recovered.then(() => {
          round.struck.push(strike);
          return FAULTS[strike.fault](
            rig,
            { ...request, gate },
            (work) => void recoveries.push(work),
          );
        });
        recovered = verdict.then(() => Promise.all(recoveries));
        return verdict;
      };
      return rules.add(isStep(strike.step, gate), { [strike.when]: hook }, 1);
    });
    return async () => {
      for (const lift of lifts) lift();
      await recovered;
    };
  }

  let isStuck = true;
  const falseResolved = rules.add((request) => isStuck && isStep('resolved card', gate)(request), {
    before: () => void (round.falselyResolved = true),
  });

  let done = arm('posting');
  await wait(
    'to be created',
    async () => (await rig.cluster.client.find(gate.object)) ?? gate.jam(),
  );
  const offered = await wait('the alert', () => shows(/Dry run passed/));
  await done();

  done = arm('approving', 'applying', 'restoring');
  await slack.click(slack.users.stranger, offered, 'Approve').catch(() => {});
  const people = crowd ? crowdIn(slack) : [slack.users.onCall];
  let clicks = [];
  let clickedAt = 0;
  let wasAccepted = false;
  let lossesAtClick = 0;
  await wait('the write', async () => {
    // An approval that the card has shown is never given again, unless its record is gone or the
    // card says why it was not carried out.
    const losses = hasStruck(/Redis (lost|failed over)/);
    if (shows(/Starting|Applying/)) wasAccepted = true;
    const mayClick = !wasAccepted || losses > lossesAtClick || shows(/Refused|Stopped/);
    const card = shows(/Dry run passed/);
    if (wrote('write')) return true;
    if (!card || !mayClick || Date.now() - clickedAt < CLICK_AGAIN_MS) return false;
    if (shows(/Refused|Stopped/)) round.refusal = card.plainText.match(/(Refused|Stopped).*/)[0];
    [wasAccepted, lossesAtClick] = [false, losses];
    for (const person of people) round.approvers.add(person);
    clicks = await Promise.allSettled(people.map((person) => slack.click(person, card, 'Approve')));
    clickedAt = Date.now();
    return false;
  });
  await wait('the restore', async () => wrote('restore write') && !(await gate.note()));
  await recovered;
  await wait(
    'the card to be up to date',
    () => shows(/Dry run passed|Watching/) && !shows(/Temporary: |Applying|Starting/),
  );
  await done();

  const click = clicks.find(({ value }) => value)?.value;
  if (crowd && click) await slack.faults.repeat(click).catch(() => {});
  falseResolved();
  isStuck = false;
  done = arm('resolving');
  await wait('to be cleared', gate.clear);
  await wait(
    'Resolved',
    () =>
      shows(/Resolved/) ||
      (hasStruck(/Redis (lost|failed over)/) && shows(/No longer followed/)) ||
      (hasStruck(/card deleted/) && gate.cards().length === 0),
  );
  await done();
  return round;
}

function crowdIn({ directory, groups }) {
  const { users } = directory.groups.find(({ id }) => id === groups.onCall);
  return users.slice(0, CROWD);
}

/** Puts enough people on call for a crowd. Call it before the bot first looks the group up. */
export function staff({ directory, groups }) {
  const { users } = directory.groups.find(({ id }) => id === groups.onCall);
  while (users.length < CROWD) {
    const id = `U0CROWD${users.length}`;
    directory.users.push({ ...directory.users[0], id, name: `on-call-${users.length}` });
    users.push(id);
  }
}

/** Judged by the API server's audit log, the cluster and Slack. */
export async function checkRound({ cluster, slack }, round, log) {
  const { gate, struck, approvers } = round;
  const writes = log ?? (await cluster.audit.writes(BOT_USER));
  assert.deepEqual(await gate.writes(writes), ['open', 'shut'], 'one write, and one restore');
  const { body } = writes.find(({ name, code }) => name === gate.name && code < 300);
  const [, approver] = JSON.stringify(body).match(/\((U0\w+)\)/);
  assert.ok(approvers.has(approver), `the write was approved by ${approver}`);
  assert.deepEqual(
    [await gate.mode(), await gate.note()],
    ['shut', undefined],
    'nothing left behind',
  );
  assert.ok(!round.falselyResolved, 'not Resolved while it was stuck');

  const cards = gate.cards();
  const wasDeleted = struck.some(({ fault }) => fault === 'card deleted');
  assert.ok(cards.length === 1 || (wasDeleted && cards.length === 0), `${cards.length} cards`);
  assert.ok(
    cards.every(({ plainText }) => /Resolved|No longer followed/.test(plainText)),
    'the card is closed',
  );
  const replies = cards
    .flatMap((card) => slack.thread(card))
    .map(({ metadata }) => metadata.event_payload.key);
  assert.deepEqual(replies, [...new Set(replies)], 'no reply twice');
}

export function checkAuditTrail(rig) {
  return rig.stores(async ({ database }) => {
    const { fault } = await verifyAudit(readAudit(database, 'oldest'), await auditHead(database));
    assert.equal(fault, undefined);
  });
}
