import { afterAll, beforeAll, expect, it } from 'vitest';
import {
  conditionOf,
  isTrue,
  namespace,
  pod,
  ref,
  startCluster,
  timestamp,
  until,
} from '../../sandbox/cluster/index.ts';
import { deadNode } from '../../sandbox/incidents/dead-node.ts';
import { orphanedFinalizer } from '../../sandbox/incidents/orphaned-finalizer.ts';
import { powerOff } from '../../sandbox/incidents/power-off.ts';
import { outOfService } from '../../src/remedies/deletions/out-of-service.ts';
import { typeOf } from '../../src/remedies/writes/registry.ts';
import { offerIn } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';

let cluster;
let client;
let bot;

beforeAll(async () => {
  cluster = await startCluster();
  client = cluster.client;
  bot = connect(cluster.botKubeconfig);
  await cluster.addNode('worker');
  await client.apply(namespace('shop'));
});

afterAll(async () => {
  await bot?.close();
  await cluster?.stop();
});

const findingAbout = (stuck, cause, on = bot) =>
  until(
    async () =>
      (await on.findings()).find((each) => each.stuck.includes(stuck) && each.cause === cause),
    {
      what: `${cause} for ${stuck}`,
    },
  );
const gone = (target) =>
  until(async () => !(await client.find(target)), { what: `${target.metadata.name} to go` });
const running = (target) => until(async () => isTrue(await client.get(target), 'Ready'));

it.concurrent(
  'frees a StatefulSet from a dead node, where its budget made no difference',
  async () => {
    await deadNode.stage(cluster);
    const ledger = ref('v1', 'Pod', 'ledger/ledger-0');
    const dead = ref('v1', 'Node', 'ledger-node-1');
    const finding = await findingAbout('Pod/ledger/ledger-0', 'node-unreachable');
    expect(finding.why).toContain('Changing budget ledger would do nothing');
    expect(offerIn(finding, 'force-delete-pod').refused).toMatch(/StatefulSet/);

    const offer = offerIn(finding, 'out-of-service');
    const isOver = () =>
      bot.read((snapshot) => outOfService.isOver(offer.plan.temporary.subject, snapshot));
    await bot.apply(offer);
    await until(async () => (await client.get(ledger)).spec.nodeName === 'ledger-node-2');
    expect(await isOver()).toBe(false);

    await cluster.makeReady('ledger-node-1');
    expect(await isOver()).toBe(true);
    await bot.apply({
      plan: { writes: offer.plan.writes.map((write) => typeOf(write).reverse(write)) },
    });
    expect((await client.get(dead)).spec.taints.map(({ key }) => key)).toEqual([
      'sandbox.example.com/pool',
    ]);
  },
);

it.concurrent('force-deletes a stateless pod from a dead node', async () => {
  await cluster.addNode('lost', { pool: 'lost' });
  await cluster.addNode('spare', { pool: 'spare' });
  const web = await client.create(pod('shop/web', { pool: 'lost' }));
  await running(web);
  await powerOff(cluster, 'lost', 20);
  await client.delete(web, { gracePeriodSeconds: 1 });

  await bot.apply(
    offerIn(await findingAbout('Pod/shop/web', 'node-unreachable'), 'force-delete-pod'),
  );

  await gone(web);
});

it.concurrent('lets a claim go by deleting the finished pod that holds it', async () => {
  const claim = await client.create({
    ...ref('v1', 'PersistentVolumeClaim', 'shop/scratch'),
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'scratch' } }];
  const job = await client.create(
    pod('shop/import', { behaviour: 'untouched', spec: { nodeName: 'worker', volumes } }),
  );
  await client.patchStatus(job, { phase: 'Succeeded' });
  await client.delete(claim);

  const finding = await findingAbout(
    'PersistentVolumeClaim/shop/scratch',
    'claim-held-by-finished-pod',
  );
  await bot.apply(offerIn(finding, 'delete-finished-pod'));

  await gone(claim);
});

it.concurrent(
  'finds a custom resource in a deleted namespace, and removes its finalizer',
  async () => {
    await orphanedFinalizer.stage(cluster);
    // Discovery is cached, and the other connection may have asked before the CRD was there.
    const later = connect(cluster.botKubeconfig);

    const finding = await findingAbout('Namespace/preview-17', 'finalizer-controller-down', later);
    expect(finding.chain).toEqual(['Namespace/preview-17', 'BackupPlan/preview-17/nightly']);
    await later.apply(offerIn(finding, 'remove-finalizer'));
    later.close();

    await gone(namespace('preview-17'));
  },
);

it('blames the webhook that really does refuse the removal of a finalizer', async () => {
  const held = pod('shop/held', { spec: { nodeName: 'worker' } });
  held.metadata.finalizers = ['mesh.example.com/deregister'];
  await running(await client.create(held));
  await client.delete(held);
  await until(async () => (await client.get(held)).metadata.deletionGracePeriodSeconds === 0);
  const configuration = await client.create({
    ...ref('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'mesh'),
    webhooks: [
      {
        name: 'pods.mesh.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { namespace: 'shop', name: 'uninstalled' } },
        rules: [
          { operations: ['UPDATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] },
        ],
      },
    ],
  });
  const tryRemoval = [
    'patch',
    'pod/held',
    '-nshop',
    '--dry-run=server',
    '-p{"metadata":{"finalizers":null}}',
  ];
  await until(() =>
    cluster.kubectl(tryRemoval).then(
      () => false,
      ({ stderr }) => stderr.includes('pods.mesh.example.com'),
    ),
  );

  const finding = await findingAbout('Pod/shop/held', 'webhook-down');

  expect(finding.why).toContain('Service shop/uninstalled no longer exists');
  await client.delete(configuration);
  await findingAbout('Pod/shop/held', 'finalizer-held');
});

// Last, because a dead APIService holds every namespace that is deleted.
it('lets a namespace go by removing an APIService that has lost its Service', async () => {
  const api = await client.create({
    ...ref('apiregistration.k8s.io/v1', 'APIService', 'v1.left.example.com'),
    spec: {
      group: 'left.example.com',
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 100,
      service: { namespace: 'shop', name: 'uninstalled' },
    },
  });
  const available = await until(async () => conditionOf(await client.get(api), 'Available'));
  const [old] = await client.apply(namespace('old'));
  await client.delete(old);
  await until(async () => isTrue(await client.get(old), 'NamespaceDeletionDiscoveryFailure'));
  const offer = async () =>
    offerIn(await findingAbout('Namespace/old', 'api-service-down'), 'remove-api-service');
  expect((await offer()).refused).toMatch(/upgrade/);

  await client.patchStatus(api, {
    conditions: [{ ...available, lastTransitionTime: timestamp(60) }],
  });
  await bot.apply(await offer());

  await gone(old);
});
