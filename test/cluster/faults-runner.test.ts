import { describe, expect, it, vi } from 'vitest';
import { BOT_USER, ref, smallCrd, until } from '../../sandbox/cluster/index.ts';
import { OUT_OF_SERVICE } from '../../src/diagnosis/deletions/dead-node.ts';
import { perform, rehearse } from '../../src/remedies/writes/registry.ts';
import { MINUTE } from '../../src/text/duration.ts';
import { DROP, refusal } from '../support/faults/proxy.ts';
import { isStep } from '../support/faults/round.ts';
import { withRedis } from '../support/faults/stores.ts';
import { useRigs } from '../support/faults/use-rigs.ts';
import { connect } from '../support/live.ts';

const rigFor = useRigs();
vi.setConfig({ maxConcurrency: 4, testTimeout: 240_000 });

const ONE = { roles: ['slack,checks,remedies'] };
const SPLIT = { roles: ['slack', 'checks', 'remedies'] };

async function jammed(rig, ...names) {
  const gates = names.map(rig.gate);
  await Promise.all(gates.map((gate) => gate.jam()));
  await Promise.all(gates.map((gate) => gate.says(/Dry run passed/)));
  return gates;
}

/** Makes time pass for a gate's run, by changing its record. */
const editRun = (rig, gate, change) =>
  rig.stores(async ({ incidents }) => {
    const { id } = (await incidents.tracked('test')).find(({ finding }) =>
      finding.title.includes(gate.name),
    );
    await incidents.update(id, ({ runs }) => change(runs.at(-1)));
  });

describe.concurrent('the runner', () => {
  it('judges an approval again when its turn comes, with each role in a process of its own', async (test) => {
    const rig = await rigFor(test, SPLIT);
    const { client } = rig.cluster;
    const [slackRole, checker, worker] = rig.replicas;
    const gates = await jammed(
      rig,
      'replaced',
      'changed',
      'opted-out',
      'lapsed',
      'cleared',
      'untouched',
    );
    const [replaced, changed, optedOut, lapsed, cleared, untouched] = gates;
    await worker.bot.stop('SIGTERM');
    await Promise.all(gates.map((gate) => gate.approve()));

    // With the checker gone too, only the worker's own reads can notice.
    await checker.bot.stop('SIGTERM');
    await client.delete(replaced.object);
    await replaced.jam();
    await changed.set('locked');
    await client.patch(optedOut.object, {
      metadata: { annotations: { 'unstick.io/no-remedies': 'true' } },
    });
    await editRun(rig, lapsed, (run) => (run.approvals[0].at -= 30 * MINUTE));
    await cleared.clear();
    await worker.start();

    await replaced.says(/Refused.*plan has changed/);
    await changed.says(/Refused.*plan has changed/);
    await optedOut.says(/Refused.*opts out/);
    await lapsed.says(/Refused.*lapsed after 30 min/);
    await cleared.says(/Refused.*no longer stuck/);
    await untouched.says(/Applied/);
    expect(await Promise.all(gates.map((gate) => gate.writes()))).toEqual([
      [],
      [],
      [],
      [],
      [],
      ['open'],
    ]);
    expect(slackRole.api.requests).toEqual([]);
    expect(checker.api.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  it('stops at the last moment for a freeze, an edit or a replaced object', async (test) => {
    const rig = await rigFor(test, ONE);
    const [edited, replaced, frozen] = await jammed(rig, 'edited', 'replaced', 'frozen');

    void rig.rules.once(isStep('write', edited), 'before', () =>
      edited.set('locked').then(() => {}),
    );
    await edited.approve();
    await edited.says(/Refused.*data.mode of .* has been changed/);

    void rig.rules.once(isStep('write', replaced), 'before', async () => {
      await rig.cluster.client.delete(replaced.object);
      await replaced.jam();
    });
    await replaced.approve();
    await replaced.says(/Refused/);

    const freeze = () =>
      rig.stores(({ brakes }) => brakes.freeze({ by: 'U0LEAD', at: Date.now(), reason: 'audit' }));
    void rig.rules.once(isStep('dry run', frozen), 'after', freeze);
    await frozen.approve();
    await frozen.says(/Refused.*frozen: audit/);
    expect(await Promise.all([edited, replaced, frozen].map((gate) => gate.writes()))).toEqual([
      [],
      [],
      [],
    ]);
  });

  it('runs one remedy at a time across replicas, and no more than the hourly cap', async (test) => {
    const rig = await rigFor(test, { config: { remedies: { hourlyCap: 2 } } });
    const [first, second, third] = await jammed(rig, 'first', 'second', 'third');
    const held = rig.rules.once(isStep('write', first), 'before', async () => {
      await second.approve();
      await third.approve();
      await rig.checks();
      expect(second.cards()[0].plainText).toMatch(/Starting/);
    });
    await Promise.all([first.approve(), held]);

    await third.says(/Refused.*2 remedies have run here in the last hour/);
    expect(await Promise.all([first, second, third].map((gate) => gate.writes()))).toEqual([
      ['open'],
      ['open'],
      [],
    ]);
  });

  it('says when a fix did not help, and undoes it only if nobody has edited it since', async (test) => {
    const rig = await rigFor(test, ONE);
    const { slack } = rig;
    const gates = await jammed(rig, 'undone', 'kept');
    const [undone, kept] = gates;
    for (const gate of gates) await gate.approve().then(() => gate.says(/Applied/));
    await editRun(rig, undone, (run) => (run.appliedAt -= 10 * MINUTE));
    await undone.says(/Applied, but it did not clear/);

    await kept.set('ajar');
    for (const gate of gates) await slack.click(slack.users.onCall, gate.cards()[0], 'Undo');
    await undone.says(/Undone/);
    await kept.says(/Refused.*undo of.*has been changed/);
    expect([await undone.mode(), await kept.mode()]).toEqual(['shut', 'ajar']);
  });

  it('looks before it repeats a write whose answer never came', async (test) => {
    const rig = await rigFor(test, ONE);
    const [reverted, late] = await jammed(rig, 'reverted', 'late');

    void rig.rules.once(isStep('write', reverted), 'after', () =>
      reverted.set('shut').then(() => DROP),
    );
    await reverted.approve();
    await reverted.says(/Stopped.*edited since.*is unknown, so it is not repeated/);
    expect(await reverted.writes()).toEqual(['open']);

    // The request takes effect only after the worker has looked and not seen it.
    void rig.rules.once(isStep('write', late), 'before', () => {
      void rig.rules.once(isStep('dry run', late), 'after', () => late.set('open'));
      return DROP;
    });
    await late.approve();
    await late.says(/Applied/);
    expect(await late.writes()).toEqual([]);
  });

  it("ends a team's temporary patch, leaving a later edit alone, and keeps trying while it is refused", async (test) => {
    const rig = await rigFor(test, { ...ONE, temporary: '2s' });
    const gates = await jammed(rig, 'edited', 'refused', 'deleted');
    const [edited, refused, deleted] = gates;
    void rig.rules.once(isStep('event', edited), 'after', () => edited.set('ajar'));
    void rig.rules.once(isStep('event', deleted), 'after', () =>
      rig.cluster.client.delete(deleted.object),
    );
    const lift = rig.rules.add(isStep('restore dry run', refused), { before: () => refusal(403) });
    await Promise.all(gates.map((gate) => gate.approve()));

    await edited.inThread(/their edit stays/);
    await deleted.inThread(/has ended. The object is gone/);
    await refused.inThread(/could not be restored, and I will keep trying/);
    await rig.stores(({ brakes }) => brakes.freeze({ by: 'U0LEAD', at: Date.now(), reason: '' }));
    lift();
    await refused.inThread(/Restored .* as its time is up/);
    expect([await edited.mode(), await refused.mode()]).toEqual(['ajar', 'shut']);
    expect([await edited.note(), await refused.note()]).toEqual([undefined, undefined]);

    // All that the bot has stored by now either expires or is one of the keys that have a bound.
    const BOUNDED = /:(format|audit|audit-head|freeze|silences)$/;
    const QUEUE = /:(notify|checks-test|remedies-test):/;
    await withRedis(rig.redis.url, async (redis) => {
      const keys = await redis.keys('*');
      const lasting = [];
      for (const key of keys) if ((await redis.pttl(key)) === -1) lasting.push(key);
      expect(lasting.filter((key) => !BOUNDED.test(key) && !QUEUE.test(key))).toEqual([]);
      expect(keys.filter((key) => QUEUE.test(key)).length).toBeLessThan(50);
      expect(keys.filter((key) => /:(completed|failed)$/.test(key))).toEqual([]);
      for (const key of keys.filter((one) => QUEUE.test(one) && one.endsWith(':meta')))
        expect(await redis.hget(key, 'opts.maxLenEvents')).toBe('100');
    });
  });
});

// Every rig would restore these, so they run alone.
describe('a note on an object', () => {
  const noted = (object, note) => {
    const { apiVersion, metadata } = object;
    const whole = {
      format: 1,
      uid: metadata.uid,
      apiVersion,
      incident: 'a1',
      run: 'a1-1',
      approvers: 'on-call',
      ...note,
    };
    return { metadata: { annotations: { 'unstick.io/restore': JSON.stringify(whole) } } };
  };
  const PAST = '2020-01-01T00:00:00Z';

  it('changes nothing that its remedy could not have written', async (test) => {
    const rig = await rigFor(test, { roles: [] });
    const { cluster } = rig;
    const taint = { key: OUT_OF_SERVICE, value: 'nodeshutdown', effect: 'NoExecute' };
    const path = ['spec', 'taints', { where: { key: taint.key, effect: taint.effect } }];
    const notes = {
      label: { changes: [{ path: ['metadata', 'labels', 'role'], from: 'master' }] },
      'other-taint': { changes: [{ path, from: { key: 'any', effect: 'NoSchedule' }, to: taint }] },
      'other-node': { changes: [{ path, to: taint }], subject: 'nowhere' },
      deadline: { changes: [{ path, to: taint }], deadline: PAST },
      'other-remedy': {
        changes: [{ path: ['spec', 'unschedulable'], from: true }],
        remedy: 'label-masters',
        deadline: PAST,
      },
      true: { changes: [{ path, to: taint }] },
    };
    for (const [name, note] of Object.entries(notes)) {
      const node = await cluster.addNode(name, { taints: [taint] });
      await cluster.client.patch(
        node,
        noted(node, { remedy: 'out-of-service', subject: name, ...note }),
      );
      test.onTestFinished(() => cluster.client.delete(node));
    }
    await rig.addReplica('checks,remedies');

    await until(async () => !(await cluster.client.get(ref('v1', 'Node', 'true'))).spec.taints);
    await rig.checks();
    const writes = (await cluster.audit.writes(BOT_USER)).filter(
      ({ resource }) => resource === 'nodes',
    );
    expect(writes.map(({ name }) => name)).toEqual(['true']);
  });

  it('is found in a workload cluster with nothing in Redis, though another is dead', async (test) => {
    const workloadClusters = { contexts: { 'gates/dead': 'dead', 'gates/edge': 'edge' } };
    const config = { clusters: [{ name: 'test', context: 'test', workloadClusters }] };
    const rig = await rigFor(test, {
      roles: [],
      contexts: ['dead', 'edge'],
      temporary: '1h',
      config,
    });
    const { client } = rig.cluster;
    await rig.cluster.installCrds([smallCrd('cluster.x-k8s.io', 'Cluster', ['v1beta2'])]);
    for (const name of ['dead', 'edge'])
      await client.create(ref('cluster.x-k8s.io/v1beta2', 'Cluster', `gates/${name}`));
    const gate = rig.gate('edge');
    const changes = [{ path: ['data', 'mode'], from: 'as before', to: 'shut' }];
    const note = { remedy: `open-${rig.id}`, subject: gate.name, deadline: PAST, changes };
    await client.patch(gate.object, noted(await gate.jam(), note));

    // One API server plays both, so the management cluster is made to have no ConfigMaps.
    const none = { status: 200, body: { metadata: { resourceVersion: '1' }, items: [] } };
    rig.rules.add(({ context, url }) => context === 'test' && url.includes('/configmaps'), {
      before: ({ isWatch }) => (isWatch ? new Promise(() => {}) : none),
    });
    rig.rules.add(({ context }) => context === 'dead', { before: () => DROP });
    await rig.addReplica('remedies');
    await until(async () => (await gate.mode()) === 'as before');
  });
});

describe('a write', () => {
  it('changes nothing in a dry run, and never deletes a successor of the same name', async (test) => {
    const rig = await rigFor(test, { roles: [] });
    const { api, close } = connect(rig.cluster.kubeconfig);
    test.onTestFinished(close);
    const gate = rig.gate('rehearsed');
    const before = await gate.jam();
    const target = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      namespace: 'gates',
      name: gate.name,
      uid: before.metadata.uid,
    };
    const patch = {
      type: 'patch',
      target,
      changes: [{ path: ['data', 'mode'], from: 'shut', to: 'open' }],
    };
    const writes = [patch, { type: 'delete', target }, { type: 'delete', target, force: true }];

    for (const write of writes) await rehearse(write, api);
    expect(await rig.cluster.client.get(gate.object)).toEqual(before);

    const replacing = api.gated(() => rig.cluster.client.delete(gate.object).then(gate.jam));
    await expect(perform(writes[1], replacing)).rejects.toThrow(/UID in the precondition/);
    expect(await gate.mode()).toBe('shut');
  });
});
