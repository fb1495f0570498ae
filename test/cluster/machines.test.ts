/** The three incidents of the Tanzu playbook, from alert to Resolved, and etcd's guards on a real etcd. */
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { Blueprint } from '../../sandbox/cluster-api/blueprint.ts';
import { createAll, installClusterApi } from '../../sandbox/cluster-api/install.ts';
import { BARE, BOT_USER, isTrue, ref, startCluster, until } from '../../sandbox/cluster/index.ts';
import { exhaustedPool } from '../../sandbox/incidents/exhausted-pool.ts';
import { stageMachineDeleting } from '../../sandbox/incidents/machine-deleting.ts';
import {
  blueprint,
  JOINING,
  retryJoin,
  STALE,
  stageStaleMember,
  SURVIVORS,
} from '../../sandbox/incidents/stale-etcd-member.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { accessFrom } from '../../src/cluster/api/access.ts';
import { readEtcd } from '../../src/cluster/probes/etcd.ts';
import { kindOf } from '../../src/cluster/snapshot.ts';
import { objectionToRemoval } from '../../src/remedies/writes/etcd-member.ts';
import { typeOf } from '../../src/remedies/writes/registry.ts';
import { runBot } from '../support/bot.ts';
import { findingsOn, offerIn } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';
import { base64, caFiles, certificates, clusterWithCa } from '../support/machines.ts';

let management, workload, redis;

beforeAll(async () => {
  [management, workload, redis] = await Promise.all([
    startCluster(BARE),
    startCluster(),
    startRedis(),
  ]);
});
afterAll(() => Promise.all([management.stop(), workload.stop(), redis.stop()]));

async function approveTwice({ slack, press, says }, card, fix, name) {
  for (const user of [slack.users.onCall, slack.users.secondOnCall]) {
    await press(user, card, fix);
    const answer = await slack.submit(user, { name, attest: true });
    expect(answer.errors).toBeUndefined();
    await says(card, /Approved by/);
  }
}

it('takes an exhausted pool from alert to Resolved once a person adds an address', async () => {
  await exhaustedPool.stage(management);
  const { ask, card, says } = await runBot({ cluster: management, redis });
  const posted = await card(/IP pool search-nodes is exhausted: 1 of 1/);
  expect(posted.plainText).toMatch(/Held back: Replace the worker/);
  expect((await ask('clusters')).plainText).toMatch(/search[^]*search-nodes is exhausted/);

  const pool = ref('ipam.cluster.x-k8s.io/v1alpha2', 'InClusterIPPool', 'tkg-search/search-nodes');
  await management.client.patch(pool, { spec: { addresses: ['192.0.2.41', '192.0.2.42'] } });
  await says(posted, /Resolved/);
  expect(await management.audit.writes(BOT_USER)).toEqual([]);
});

describe('a Machine whose Node is behind another API server', () => {
  const plan = new Blueprint('tkg-orders', 'orders');
  const secret = (kubeconfig) => ({
    ...ref('v1', 'Secret', 'tkg-orders/orders-kubeconfig'),
    data: { value: base64(kubeconfig) },
  });
  beforeAll(() => stageMachineDeleting(management, workload));

  async function seenWith(settings) {
    const bot = connect(
      undefined,
      accessFrom({ kubeconfig: management.botKubeconfig, ...settings }),
    );
    const read = (snapshot) => [
      findingsOn(snapshot, { stuckAfterMs: 0 })[0],
      [...snapshot.blindSpots.values()].join(),
    ];
    return bot.read(read).finally(bot.close);
  }

  it('is a blind spot without access, and no Secret is read unless that is switched on', async () => {
    const [finding, blindSpots] = await seenWith({});
    expect(blindSpots).toMatch(/Workload cluster tkg-orders\/orders: .*no context is set/);
    expect(offerIn(finding, 'skip-detach-wait').refused).toMatch(/cannot be read/);
    expect(JSON.stringify(await management.audit.requests(BOT_USER))).not.toContain(
      'orders-kubeconfig',
    );
  });

  it('is followed through a configured context', async () => {
    const [own, other] = [management, workload].map((cluster) =>
      parse(readFileSync(cluster.botKubeconfig, 'utf8')),
    );
    own.clusters.push({ ...other.clusters[0], name: 'orders' });
    own.users.push({ ...other.users[0], name: 'orders' });
    own.contexts.push({ name: 'orders', context: { cluster: 'orders', user: 'orders' } });
    const kubeconfig = management.workspace.write('both.kubeconfig', stringify(own));
    const [finding] = await seenWith({
      kubeconfig,
      workloadClusters: { contexts: { 'tkg-orders/orders': 'orders' } },
    });
    expect(finding.chain).toEqual(['Machine/tkg-orders/orders-md-q9gds', 'Node/orders-md-q9gds']);
  });

  it('goes from alert to Resolved by the out-of-service taint, through the kubeconfig Secret', async () => {
    await management.client.apply(secret(readFileSync(workload.botKubeconfig, 'utf8')));
    const RBAC = 'rbac.authorization.k8s.io';
    await management.client.apply(
      {
        ...ref(`${RBAC}/v1`, 'Role', 'tkg-orders/kubeconfig'),
        rules: [
          {
            apiGroups: [''],
            resources: ['secrets'],
            resourceNames: ['orders-kubeconfig'],
            verbs: ['get'],
          },
        ],
      },
      {
        ...ref(`${RBAC}/v1`, 'RoleBinding', 'tkg-orders/kubeconfig'),
        roleRef: { apiGroup: RBAC, kind: 'Role', name: 'kubeconfig' },
        subjects: [{ apiGroup: RBAC, kind: 'User', name: BOT_USER }],
      },
    );
    const clusters = [{ name: 'management', workloadClusters: { fromSecrets: true } }];
    const bot = await runBot({ cluster: management, redis, config: { clusters } });
    const posted = await bot.card(/waits for volume pv-orders to detach/);

    const { machine, node } = plan.machine('orders-md-q9gds');
    await management.client.delete(machine, { gracePeriodSeconds: 0 });
    expect(await management.client.find(machine)).toBeDefined();

    await approveTwice(bot, posted, /out of service/, 'orders-md-q9gds');
    await bot.says(posted, /Resolved/);
    expect([await management.client.find(machine), await workload.client.find(node)]).toEqual([
      undefined,
      undefined,
    ]);
    await until(async () =>
      isTrue(await workload.client.get(ref('v1', 'Pod', 'orders/db-0')), 'Ready'),
    );
    expect(await management.audit.writes(BOT_USER)).toEqual([]);
  });
});

describe('a control plane at 2 of 3', () => {
  // On loopback, but not the 127.0.0.1 of the surviving Nodes.
  const STALE_ADDRESS = '127.0.0.9';
  let etcd, exec, direct, write;
  const offerOn = (snapshot) =>
    findingsOn(snapshot, { stuckAfterMs: 0 })
      .flatMap(({ remedies }) => remedies)
      .find(({ id }) => id === 'remove-etcd-member');
  const state = () => readEtcd(`etcd-${SURVIVORS[0]}`, direct.api);
  const perform = (changes) => typeOf(write).perform({ ...write, ...changes }, direct.api);
  const removals = () => exec.commands.filter((argv) => argv.includes('remove'));

  beforeAll(async () => {
    ({ etcd, exec } = await stageStaleMember(management));
    const [, stale] = new RegExp(`(\\w+), started, ${STALE}`).exec(
      await etcd.ctl('member', 'list'),
    );
    const peerUrl = etcd.members.get(STALE).peerUrl.replace('localhost', STALE_ADDRESS);
    await etcd.ctl('member', 'update', stale, `--peer-urls=${peerUrl}`);
    direct = connect(management.botKubeconfig);
    [write] = (await direct.read(offerOn)).plan.writes;
  });
  afterAll(() => {
    direct.close();
    exec.stop();
  });

  // Each reading waits out etcdctl's timeout on the dead member, so these two share the wait.
  it.concurrent("names the dead member by etcd's own ID, and removes no other", async () => {
    const listed = await etcd.ctl('member', 'list');
    expect(listed).toContain(`${write.id}, started, ${STALE}`);
    const healthy = new RegExp(`(\\w+), started, ${SURVIVORS[1]}`).exec(listed)[1];
    await Promise.all([
      expect(perform({ id: healthy, name: SURVIVORS[1] })).rejects.toThrow(/is healthy/),
      expect(perform({ id: 'abc' })).rejects.toThrow(/no member abc/),
      expect(perform({ name: 'other' })).rejects.toThrow(/no longer named/),
      expect(typeOf(write).happened(write, direct.api)).resolves.toBe(false),
    ]);
    expect(removals()).toEqual([]);
  });

  it.concurrent('refuses while anything may bring the member back', async () => {
    const controlPlane = await management.client.get(blueprint.controlPlane());
    controlPlane.status.conditions[0].lastTransitionTime = blueprint.ago(1);
    const optedOut = blueprint.cluster();
    optedOut.metadata.annotations = { 'unstick.io/no-remedies': 'true' };
    const leaving = blueprint.machine('leaving', {
      controlPlane: true,
      deletedMinutesAgo: 1,
    }).machine;
    const joining = (address) =>
      blueprint.machine('joining', { controlPlane: true, state: 'booted', address }).machine;

    // Each object is put into the same reading, so that etcd is asked only once.
    const refusals = await direct.read((snapshot) =>
      [
        controlPlane,
        optedOut,
        blueprint.node(STALE),
        leaving,
        joining(),
        joining(STALE_ADDRESS),
      ].map((raw) => {
        const edited = snapshot.with([{ object: kindOf(raw).schema.parse(raw) }]);
        return offerOn(edited)?.refused;
      }),
    );
    expect(refusals).toEqual(
      [
        /may be rebooting/,
        /opts out/,
        /Node .* still exists/,
        /one at a time/,
        /is unknown/,
        /peer address/,
      ].map((reason) => expect.stringMatching(reason)),
    );
  });

  it('refuses during an alarm', async () => {
    await etcd.raiseAlarm();
    await expect(perform()).rejects.toThrow(/NOSPACE/);
    await etcd.ctl('alarm', 'disarm');
  });

  it('refuses without a quorum', async () => {
    await etcd.kill(SURVIVORS[1]);
    await expect(perform()).rejects.toThrow(/no quorum: 0 of 3|etcdctl failed/);
    await etcd.run(SURVIVORS[1]);
    expect(removals()).toEqual([]);
  });

  it('goes from alert to Resolved once two people approve the removal', async () => {
    retryJoin(management, etcd);
    const bot = await runBot({ cluster: management, redis });
    const posted = await bot.card(/stale member billing-cp-56z25/);
    await approveTwice(bot, posted, /Remove etcd member/, STALE);
    await bot.says(posted, /Resolved/);
    expect(removals().map((argv) => argv.at(-1))).toEqual([write.id]);
    expect(await typeOf(write).happened(write, direct.api)).toBe(true);
    expect(
      (await state()).members
        .filter(({ healthy }) => healthy)
        .map(({ name }) => name)
        .sort(),
    ).toEqual([...SURVIVORS, JOINING].sort());
  });

  // The members and the leader are etcd's own. Only the failed health check is put in.
  it('knows the leader among the members, and refuses it even if its health check fails', async () => {
    const seen = await state();
    const objections = seen.members.map(({ id }) => {
      const members = seen.members.map((one) => ({ ...one, healthy: one.id !== id }));
      return objectionToRemoval(id, { ...seen, members });
    });
    expect(objections.filter(Boolean)).toEqual([expect.stringMatching(/is the leader/)]);
  });

  it('refuses a learner, and a member that has not started', async () => {
    for (const [flags, reason] of [
      [['--learner'], /is a learner/],
      [[], /may be joining/],
    ]) {
      const { peerUrl } = await etcd.plan('next');
      const added = await until(() =>
        etcd.ctl('member', 'add', 'next', `--peer-urls=${peerUrl}`, ...flags),
      );
      const [, id] = /Member +(\w+) added/.exec(added);
      expect(objectionToRemoval(id, await state())).toMatch(reason);
      await until(() => etcd.ctl('member', 'remove', id));
    }
  });
});

it('takes a pasted CA, and what was fixed, through the dialog', async () => {
  const plan = new Blueprint('tkg-web', 'web');
  const ca = await certificates({ old: {}, fresh: {} });
  const objects = clusterWithCa(plan, ca.old.pem);
  await installClusterApi(management, plan);
  await createAll(management.client, objects);
  const bot = await runBot({ cluster: management, redis });
  const { slack, card, says } = bot;
  const { onCall } = slack.users;
  const posted = await card(/Machine w-new has no Node yet/);

  async function enter(fix, value, answer) {
    await bot.press(onCall, posted, fix, /^Enter a value/);
    expect((await slack.submit(onCall, { value })).errors).toBeUndefined();
    await slack.waitFor(() => slack.modal(onCall)?.plainText.match(answer), 60_000);
    await slack.closeModal(onCall);
  }

  await enter(/registry CA/, ca.fresh.key, /looks like a secret/);
  await enter(/registry CA/, ca.fresh.pem.slice(0, 400).padEnd(3000, 'A'), /holds 3000 characters/);
  await enter(/registry CA/, ca.fresh.pem.replaceAll('\n', ' '), /SHA-256 fingerprint/);
  await approveTwice(bot, posted, /Replace registry CA/, 'web-cp');
  await says(posted, /Applied/);
  const { spec } = await management.client.get(plan.controlPlane());
  expect(spec.kubeadmConfigSpec.files).toEqual(caFiles(ca.fresh.pem));

  await enter(/Replace the worker/, 'the <!channel> firewall', /approver says: the .* firewall/);
  await bot.press(onCall, posted, /Delete Machine w-new/);
  await slack.submit(onCall);
  const { machine } = plan.machine('w-new');
  await until(async () => (await management.client.get(machine)).metadata.deletionTimestamp);
});
