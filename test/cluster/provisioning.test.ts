import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  BOT_USER,
  deployment,
  namespace,
  ref,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import { stagePoolLimit, stageRunawayVpa } from '../../sandbox/incidents/provisioning/incidents.ts';
import {
  karpenter,
  karpenterCrds,
  nodePool,
} from '../../sandbox/incidents/provisioning/karpenter.ts';
import { vpaCrd, vpaRecommender } from '../../sandbox/incidents/provisioning/vpa.ts';
import { clusterIssuer } from '../../src/cluster/probes/cluster-issuer.ts';
import { perform, rehearse, reversed } from '../../src/remedies/writes/registry.ts';
import { offerIn } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';

/** The vendors' own CRDs where a copy lies beside the project, and otherwise the sandbox's. */
function crds(folder, small) {
  const path = fileURLToPath(new URL(`../../../shared/crds/${folder}`, import.meta.url));
  return existsSync(path) ? path : small;
}

let cluster;
let bot;

beforeAll(async () => {
  cluster = await startCluster();
  bot = connect(cluster.botKubeconfig);
});

afterAll(async () => {
  bot?.close();
  await cluster?.stop();
});

const findingsAbout = async (name) =>
  (await bot.findings()).filter(({ stuck }) => stuck.some((each) => each.includes(`/${name}/`)));
const offerAbout = (name, id) =>
  until(async () =>
    (await findingsAbout(name)).map((finding) => offerIn(finding, id)).find((offer) => offer?.plan),
  );
const podsIn = (name) => cluster.client.list('v1', 'Pod', { namespace: name });

async function expectCleared(name, replicas = 1) {
  await until(async () => {
    const pods = await podsIn(name);
    const areReady = pods.every(({ status }) => status.containerStatuses?.[0].ready);
    return pods.length === replicas && areReady;
  });
  expect(await findingsAbout(name)).toEqual([]);
}

describe.each([
  ['v1beta1', 'karpenter-v0.37.0'],
  ['v1', 'karpenter-v1.14.1'],
])('Karpenter %s', (version, folder) => {
  let stop;

  beforeAll(async () => {
    await cluster.installCrds(crds(folder, karpenterCrds(version)));
    stop = cluster.simulate(karpenter(version));
    bot.close();
    bot = connect(cluster.botKubeconfig);
  });

  // The two generations share their CRDs' names.
  afterAll(async () => {
    stop();
    const { client } = cluster;
    await client.delete(ref('apps/v1', 'Deployment', 'media/encoder'));
    await until(async () => (await podsIn('media')).length === 0);
    const made = await client.list('v1', 'Node', { labelSelector: 'karpenter.sh/nodepool' });
    const events = await client.list('v1', 'Event', { namespace: 'media' });
    for (const object of [...made, ...events, ...karpenterCrds()]) await client.delete(object);
    for (const crd of karpenterCrds()) await until(async () => !(await client.find(crd)));
  });

  it('makes the missing node once the limit allows a whole machine, and the raise can be undone', async () => {
    await stagePoolLimit(cluster, version);
    const offer = await offerAbout('media', 'raise-pool-limit');
    expect(offer.title).toBe("Raise NodePool batch's cpu limit from 10 to 12");

    await bot.apply(offer);
    await expectCleared('media', 3);

    for (const write of reversed(offer.plan.writes)) await perform(write, bot.api);
    expect((await cluster.client.get(nodePool('batch', {}, version))).spec.limits).toEqual({
      cpu: 10,
    });
  });

  it('finds another size once the pin is swapped for its family', async () => {
    const nodeSelector = {
      'node.kubernetes.io/instance-type': 'gp.medium',
      'topology.kubernetes.io/zone': 'hel1-dc2',
    };
    const requests = { cpu: '250m', memory: '256Mi' };
    await cluster.client.apply(
      namespace('pinned'),
      nodePool('web', undefined, version),
      deployment('pinned/web', { pool: 'web', requests, spec: { nodeSelector } }),
    );

    await bot.apply(await offerAbout('pinned', 'swap-pin-for-family'));
    await expectCleared('pinned');

    const [{ spec }] = await podsIn('pinned');
    const { labels } = (await cluster.client.get(ref('v1', 'Node', spec.nodeName))).metadata;
    expect(labels).toMatchObject({
      ...nodeSelector,
      'node.kubernetes.io/instance-type': 'gp.small',
    });
    await cluster.client.delete(deployment('pinned/web'));
    await until(async () => (await podsIn('pinned')).length === 0);
  });
});

describe('a runaway VerticalPodAutoscaler', () => {
  let offer;

  beforeAll(async () => {
    await cluster.installCrds(crds('vpa-1.7.1', [vpaCrd]));
    await stageRunawayVpa(cluster);
    offer = await offerAbout('search', 'cap-vpa');
  });

  it('is previewed without waiting', async () => {
    for (const write of offer.plan.writes) await rehearse(write, bot.api);
    expect(await offerAbout('search', 'cap-vpa')).toMatchObject({ hash: offer.hash });
  });

  it('keeps its pod while no recommender lowers the target', async () => {
    const writes = offer.plan.writes.map((write) =>
      write.type === 'wait' ? { ...write, withinMs: 1 } : write,
    );
    await expect(bot.apply({ plan: { writes } })).rejects.toThrow(/did not report/);
    expect((await podsIn('search'))[0].metadata.uid).toBe(writes.at(-1).target.uid);
  });

  it('gives the new pod a request that fits, once the target has fallen', async () => {
    const applied = bot.apply(await offerAbout('search', 'cap-vpa'));
    cluster.simulate(vpaRecommender);
    await applied;
    await expectCleared('search');
    expect((await podsIn('search'))[0].spec.containers[0].resources.requests.memory).toBe('4Gi');
  });

  it('is content if the updater has replaced the pod during the wait', async () => {
    const before = await podsIn('search');
    await bot.apply({ plan: { writes: [offer.plan.writes.at(-1)] } });
    expect((await podsIn('search'))[0].metadata.uid).toBe(before[0].metadata.uid);
  });

  it('spares a pod that was scheduled during the wait', async () => {
    const [
      {
        metadata: { name, uid },
      },
    ] = await podsIn('search');
    const deletion = offer.plan.writes.at(-1);
    const write = { ...deletion, target: { ...deletion.target, name, uid } };
    await expect(perform(write, bot.api)).rejects.toThrow(/has been scheduled/);
  });
});

it('moves a single-architecture image off ARM', async () => {
  await cluster.addNode('arm-1', { pool: 'mixed', labels: { 'kubernetes.io/arch': 'arm64' } });
  await cluster.client.apply(
    namespace('mixed'),
    deployment('mixed/legacy', { pool: 'mixed', behaviour: 'untouched' }),
  );
  // A kubelet on which the image runs only on amd64.
  cluster.simulate({
    name: 'container runtime',
    watch: { Pod: 'v1' },
    async reconcile(seen, client) {
      for (const pod of seen('Pod').filter(
        ({ metadata, spec }) => metadata.namespace === 'mixed' && spec.nodeName,
      )) {
        if (pod.metadata.deletionTimestamp) await client.delete(pod, { gracePeriodSeconds: 0 });
        else if (!pod.status.containerStatuses)
          await client.patchStatus(pod, statusOn(pod.spec.nodeName));
      }
    },
  });
  await until(async () => (await podsIn('mixed'))[0].status.containerStatuses);
  await cluster.addNode('amd-1', { pool: 'mixed' });

  await bot.apply(await offerAbout('mixed', 'pin-architecture'));
  await expectCleared('mixed');
  expect((await podsIn('mixed'))[0].spec.nodeName).toBe('amd-1');
});

function statusOn(node) {
  const ready = node === 'amd-1';
  const crashed = {
    restartCount: 6,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode: 255, message: 'exec /app: exec format error' } },
  };
  const container = { name: 'main', image: 'legacy', imageID: '', ready, restartCount: 0 };
  return {
    phase: 'Running',
    conditions: [
      { type: 'PodScheduled', status: 'True' },
      { type: 'Ready', status: ready ? 'True' : 'False' },
    ],
    containerStatuses: [{ ...container, ...(ready ? { state: { running: {} } } : crashed) }],
  };
}

it("reads the token issuer, which holds Cloudfleet's cluster ID", async () => {
  // Kubernetes gives this role to every service account, and here the bot is a user.
  const apiGroup = 'rbac.authorization.k8s.io';
  await cluster.client.apply({
    ...ref(`${apiGroup}/v1`, 'ClusterRoleBinding', 'issuer-discovery'),
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'system:service-account-issuer-discovery' },
    subjects: [{ apiGroup, kind: 'User', name: BOT_USER }],
  });
  expect(await until(() => clusterIssuer.run(bot.api))).toMatch(/^https:/);
});

it('has written to no NodeClaim', async () => {
  const writes = JSON.stringify(await cluster.audit.writes(BOT_USER));
  expect(writes).toContain('nodepools');
  expect(writes).not.toContain('nodeclaims');
});
