import { describe, expect, it, vi } from 'vitest';
import { until } from '../../sandbox/cluster/index.ts';
import { DROP, refusal } from '../support/faults/proxy.ts';
import { checkAuditTrail, checkRound, isStep, playRound, staff } from '../support/faults/round.ts';
import { startSentinel } from '../support/faults/stores.ts';
import { useRigs } from '../support/faults/use-rigs.ts';

const rigFor = useRigs();
// These mostly wait for locks to run out, so they run side by side.
vi.setConfig({ maxConcurrency: 4, testTimeout: 300_000 });

const strikesOf = (fault, ...moments) =>
  moments.map((moment) => ({
    fault,
    when: moment.split(' ')[0],
    step: moment.replace(/^\w+ /, ''),
  }));

describe.concurrent('with two replicas', () => {
  it.for([
    [
      'SIGKILL once a request has gone through',
      strikesOf('SIGKILL', 'after card', 'after write', 'after restore write'),
    ],
    [
      'SIGKILL as a request goes out',
      strikesOf('SIGKILL', 'before membership', 'before write', 'before restore write'),
    ],
    [
      "Slack's faults, lost answers and a crowd",
      [
        ...strikesOf('connection dropped', 'after card', 'after write', 'after restore write'),
        ...strikesOf('answered 429', 'before evidence', 'before restore dry run'),
        ...strikesOf('answered 500', 'before dry run', 'before resolved card'),
        ...strikesOf('card deleted', 'before approved card'),
        ...strikesOf('Slack sockets dropped', 'after event'),
      ],
    ],
    [
      'a restart of Redis and its loss',
      [
        ...strikesOf('Redis restarted', 'after card', 'after dry run'),
        ...strikesOf('Redis lost', 'after event'),
      ],
    ],
    ['a failover under Sentinel', strikesOf('Redis failed over', 'after write'), startSentinel],
  ])(
    'applies and restores once, on one card, despite %s',
    async ([, strikes, startStore], test) => {
      const rig = await rigFor(test, { temporary: '3s', startStore });
      staff(rig.slack);
      const round = await playRound(rig, 'north', strikes, { crowd: true });

      expect(round.struck).toEqual(expect.arrayContaining(strikes));
      expect(round.refusal).toBeUndefined();
      await checkRound(rig, round);
      await checkAuditTrail(rig);
    },
  );

  it('lets a worker that wakes after its run was finished and restored write nothing', async (test) => {
    const rig = await rigFor(test, { temporary: '1s' });
    const gate = rig.gate('paused');
    await gate.jam();
    const hasIntent = () =>
      rig.stores(
        async ({ incidents }) =>
          (await incidents.withActiveRuns('test'))[0]?.runs[0].writes[0]?.state === 'intended',
      );
    const restored = rig.rules.once(isStep('restore write', gate), 'after');
    // Its last read is answered only when the object is again as the plan expects.
    let sleeper;
    rig.rules.add(({ method, url }) => !sleeper && method === 'GET' && url.endsWith(gate.name), {
      async before({ replica }) {
        if (!(await hasIntent())) return;
        (sleeper = replica).pause();
        await restored;
      },
    });
    await gate.approve().catch(() => {});

    await gate.says(/temporary change has ended/);
    sleeper.resume();
    await rig.checks();
    expect(await gate.writes()).toEqual(['open', 'shut']);
  });

  it('puts a card right that a paused worker overwrites with an older state', async (test) => {
    const rig = await rigFor(test);
    const gate = rig.gate('overwritten');
    const late = rig.rules.once(isStep('offer', gate), 'before', async ({ replica }) => {
      replica.pause();
      await gate.clear();
      await gate.says(/Resolved/);
    });
    await gate.jam();

    const { replica } = await late;
    await gate.says(/Dry run passed/);
    replica.resume();
    await gate.says(/Resolved/);
    expect(gate.cards()).toHaveLength(1);
  });

  it('takes old cards over after Redis is lost, and marks those whose cause went meanwhile', async (test) => {
    const rig = await rigFor(test, { roles: ['slack,checks'], config: { storm: 2 } });
    const gates = ['alone', 'gone', 'storm-1', 'storm-2'].map(rig.gate);
    const [alone, gone, ...storm] = gates;
    for (const gate of gates) await gate.jam().then(() => gate.says(/jammed/));
    const before = gates.map((gate) => gate.cards()[0]);

    await rig.replicas[0].kill();
    await Promise.all([rig.redis.lose(), gone.clear()]);
    await rig.replicas[0].start();
    await gone.says(/No longer followed[^]*records were lost/);
    await rig.slack.click(rig.slack.users.onCall, before[0], 'Acknowledge');
    await alone.says(/Acknowledged by/);
    await Promise.all(storm.map((gate) => gate.clear()));
    await rig.slack.waitForMessage(/Resolved · 2 incidents/);

    expect(gates.map((gate) => gate.cards().map(({ ts }) => ts))).toEqual(
      before.map(({ ts }) => [ts]),
    );
    expect(rig.slack.messages()).toHaveLength(3);
  });

  it('tells a person that their click was not recorded, and never acts on it later', async (test) => {
    const rig = await rigFor(test);
    const { slack } = rig;
    const gate = rig.gate('unrecorded');
    await gate.jam();
    const card = await gate.says(/Dry run passed/);

    await rig.redis.restart(async () => {
      await slack.click(slack.users.onCall, card, 'Approve');
      await until(() =>
        slack.ephemerals(slack.users.onCall)[0].plainText.includes('could not be recorded'),
      );
    });
    await rig.checks();
    expect(await gate.writes()).toEqual([]);
    await gate.approve();
    await gate.says(/Applied/);
  });

  it('posts the headline when Slack will not take the blocks, and again once it is deleted', async (test) => {
    const rig = await rigFor(test, { roles: ['slack,checks'] });
    const gate = rig.gate('unfit');
    const isWhole = (request) =>
      isStep('card', gate)(request) && request.body.includes('Acknowledge');
    rig.rules.add(isWhole, {
      before: () => ({ status: 200, body: { ok: false, error: 'invalid_blocks' } }),
    });
    await gate.jam();
    const card = await gate.says(/jammed/);
    expect(card.plainText).toMatch(/Slack refused the rest/);

    await gate.inThread(/Look at it/);
    rig.slack.faults.deleteMessage(card);
    await rig.ageCards();
    expect((await gate.says(/jammed/)).ts).not.toBe(card.ts);
  });

  it('serves one cluster in full while another hangs and a third is dead', async (test) => {
    const contexts = ['hung', 'dead'];
    const clusters = [...contexts, 'test'].map((name) => ({ name, context: name }));
    const rig = await rigFor(test, { roles: [], contexts, temporary: '1s', config: { clusters } });
    rig.rules.add(({ context }) => context === 'hung', { before: () => new Promise(() => {}) });
    rig.rules.add(({ context }) => context === 'dead', { before: () => DROP });
    await rig.addReplica('slack,checks,remedies');

    const round = await playRound(rig, 'served', []);
    await checkRound(rig, round);
    await rig.slack.waitForMessage(/dead · I cannot see this cluster/);
  });

  it('never says Resolved while it cannot see, and closes "cannot see" despite a forbidden kind', async (test) => {
    const rig = await rigFor(test, { roles: ['slack,checks'] });
    const [{ api }] = rig.replicas;
    const gate = rig.gate('hidden');
    await gate.jam();
    await gate.says(/jammed/);
    const refuse = (status, matches) => {
      const lift = rig.rules.add((request) => request.context && matches(request), {
        before: () => refusal(status),
      });
      api.resetWatches(matches);
      return lift;
    };

    // The watches fail one after the other, as they do when a token runs out.
    const lifts = [refuse(401, ({ url }) => url.includes('/nodes'))];
    const lost = await rig.slack.waitForMessage(/I cannot see this cluster/);
    lifts.push(refuse(401, () => true));
    await gate.says(/cannot see whether/);
    await rig.checks();
    expect(gate.cards()[0].plainText).not.toMatch(/Resolved/);

    refuse(403, ({ url }) => url.includes('/configmaps'));
    for (const lift of lifts) lift();
    await until(() => rig.slack.message(lost).plainText.includes('Resolved'));
    expect(gate.cards()[0].plainText).toMatch(/cannot see whether/);
  });

  it('asks the API server nothing while nothing changes, even with an incident open', async (test) => {
    const rig = await rigFor(test, { roles: ['slack,checks,remedies'], temporary: '1h' });
    const gate = rig.gate('idle');
    await gate.jam();
    await gate.approve();
    await gate.says(/Applied/);
    await rig.checks(4);

    const before = rig.requests().length;
    await rig.checks(4);
    expect(
      rig
        .requests()
        .slice(before)
        .map(({ url }) => url),
    ).toEqual([]);
  });

  it('neither alerts nor resolves on a watch that has stalled', async (test) => {
    const rig = await rigFor(test, { roles: ['slack,checks'] });
    const [stale] = rig.replicas;
    const [first, over, begun] = ['first', 'over', 'begun'].map(rig.gate);
    await Promise.all([first.jam(), over.jam()]);
    await Promise.all([first.says(/jammed/), over.says(/jammed/)]);
    await until(() =>
      stale.api.watching().some((url) => /configmaps.*timeoutSeconds=\d\d/.test(url)),
    );

    stale.api.stallWatches();
    await Promise.all([over.clear(), begun.jam()]);
    await rig.addReplica('checks');
    await Promise.all([over.says(/Resolved/), begun.says(/jammed/)]);
    await rig.checks(6);
    const incidents = await rig.stores(({ incidents }) => incidents.tracked('test'));
    expect(
      incidents.map(({ history }) => history.map(({ action }) => action).join()).sort(),
    ).toEqual(['opened', 'opened', 'opened,resolved']);
  });
});
