import { afterAll, beforeAll, expect, it } from 'vitest';
import { deployment, namespace, ref, startCluster, until } from '../../sandbox/cluster/index.ts';
import { selectorTypo } from '../../sandbox/incidents/selector-typo.ts';
import { stalledRollout } from '../../sandbox/incidents/stalled-rollout.ts';
import { happened, perform, reversed } from '../../src/remedies/writes/registry.ts';
import { offerIn } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';
import { needing } from '../support/pods.ts';

let cluster;
let client;
let bot;

beforeAll(async () => {
  cluster = await startCluster();
  client = cluster.client;
  bot = connect(cluster.botKubeconfig);
  await cluster.addNode('worker-1', { labels: { disk: 'ssd' } });
});
afterAll(async () => {
  bot?.close();
  await cluster?.stop();
});

const findingsAbout = async (name, options) =>
  (await bot.findings(options)).filter(({ stuck }) =>
    stuck.some((one) => one.includes(`/${name}/`)),
  );
const found = (name, cause, options) =>
  until(async () =>
    (await findingsAbout(name, options)).find((finding) => finding.cause === cause),
  );

async function cleared(workload) {
  await until(async () => {
    const { spec, status } = await client.get(workload);
    return [status.replicas, status.updatedReplicas, status.readyReplicas].every(
      (count) => count === spec.replicas,
    );
  });
  await until(async () => (await findingsAbout(workload.metadata.namespace)).length === 0);
}

it('corrects a selector', async () => {
  await selectorTypo.stage(cluster);
  const finding = await found('reports', 'no-node-has-label');
  expect(finding.why).toContain('Did you mean storage-tier=nvme?');
  expect(finding.stuck).toHaveLength(3);

  await bot.apply(offerIn(finding, 'correct-selector'));
  await cleared(ref('apps/v1', 'Deployment', 'reports/indexer'));
});

it('corrects a node affinity', async () => {
  const web = deployment('affinity/web', { spec: needing({ key: 'dsik', operator: 'Exists' }) });
  await client.apply(namespace('affinity'), web);

  await bot.apply(offerIn(await found('affinity', 'no-node-has-label'), 'correct-selector'));
  await cleared(web);
});

it("sets requests to the approver's value", async () => {
  const web = deployment('large/web', { requests: { memory: '64Gi' } });
  await client.apply(namespace('large'), web);
  const past = { inputs: { 'set-requests': 'memory=1024Mi' }, runs: {} };

  await bot.apply(offerIn(await found('large', 'request-exceeds-nodes', { past }), 'set-requests'));
  await cleared(web);
  expect((await client.get(web)).spec.template.spec.containers[0].resources.requests).toEqual({
    memory: '1Gi',
  });
});

it('recreates the pod that an ordered StatefulSet keeps after its template is mended', async () => {
  const database = (cpu) => ({
    ...deployment('ordered/db', { requests: { cpu } }),
    kind: 'StatefulSet',
  });
  await client.apply(namespace('ordered'), database('40'));
  expect(offerIn(await found('ordered', 'request-exceeds-nodes'), 'recreate-pod')).toBeUndefined();

  await client.apply(database('400m'));
  await bot.apply(
    await until(async () =>
      offerIn(await found('ordered', 'request-exceeds-nodes'), 'recreate-pod'),
    ),
  );
  await cleared(database('400m'));
});

it.each(['OrderedReady', 'Parallel'])('mends a StatefulSet (%s) with one plan', async (policy) => {
  const space = `mended-${policy.toLowerCase()}`;
  const made = deployment(`${space}/db`, { spec: { nodeSelector: { disk: 'sdd' } } });
  const database = {
    ...made,
    kind: 'StatefulSet',
    spec: { ...made.spec, podManagementPolicy: policy },
  };
  await client.apply(namespace(space), database);

  await bot.apply(offerIn(await found(space, 'no-node-has-label'), 'correct-selector'));
  await cleared(database);
});

it('rolls back without holding the template, can undo that, and keeps off a later edit', async () => {
  await stalledRollout.stage(cluster);
  const frontend = ref('apps/v1', 'Deployment', 'checkout/frontend');
  const keyOf = async () =>
    (await client.get(frontend)).spec.template.spec.containers[0].env[0].value;
  const finding = await found('checkout', 'container-crashing');
  const offer = offerIn(finding, 'roll-back');
  const [write] = offer.plan.writes;
  expect(JSON.stringify(finding)).not.toContain('key-of');
  expect(await happened(write, bot.api)).toBe(false);

  await bot.apply(offer);
  await cleared(frontend);
  expect(await keyOf()).toBe('key-of-4.1');
  expect(await happened(write, bot.api)).toBe(true);

  await perform(reversed([write])[0], bot.api);
  expect(await keyOf()).toBe('key-of-4.2');

  await client.patch(frontend, { spec: { template: { metadata: { labels: { hotfix: 'yes' } } } } });
  await expect(bot.apply(offer)).rejects.toThrow(/has been changed/);
});

it("reads the API server's own refusals", async () => {
  const limited = (path, kind, spec) => ({ ...ref('v1', kind, path), spec });
  const guarded = namespace('guarded');
  guarded.metadata.labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await client.apply(
    guarded,
    { ...deployment('guarded/web'), kind: 'StatefulSet' },
    namespace('ranged'),
    limited('ranged/range', 'LimitRange', { limits: [{ type: 'Container', min: { cpu: '1' } }] }),
    deployment('ranged/web', { requests: { cpu: '10m' } }),
    namespace('nameless'),
    deployment('nameless/web', { spec: { priorityClassName: 'urgent' } }),
  );

  expect((await found('guarded', 'pod-security-refuses')).why).toContain('restricted:latest');
  expect((await found('ranged', 'limit-range-refuses')).why).toContain('minimum cpu usage');
  expect((await found('nameless', 'pod-dependency-missing')).why).toContain('PriorityClass urgent');
});
