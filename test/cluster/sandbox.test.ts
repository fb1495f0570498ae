import { existsSync } from 'node:fs';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Client } from '../../sandbox/cluster/client.ts';
import {
  BARE,
  BEHAVIOUR_ANNOTATION,
  conditionOf,
  deployment,
  isTrue,
  namespace,
  pod,
  ref,
  smallCrd,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import { openshiftUpgrade } from '../../sandbox/incidents/openshift-upgrade.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { startRedis } from '../../sandbox/redis.ts';

it('keeps the data and the address of Redis across a restart', async () => {
  const server = await startRedis();
  const redis = new Redis(server.url).on('error', () => undefined);
  onTestFinished(async () => {
    redis.disconnect();
    await server.stop();
  });
  await redis.set('kept', 'yes');

  await server.restart();

  expect(await redis.get('kept')).toBe('yes');
});

it('runs a bare API server that takes any pod, and leaves nothing once stopped', async () => {
  const bare = await startCluster(BARE);
  onTestFinished(() => bare.stop());

  const node = await bare.addNode('worker');
  const web = await bare.client.create(pod('web', { spec: { serviceAccountName: 'absent' } }));
  await bare.stop();

  expect(node.spec.taints).toBeUndefined();
  expect(web.status.phase).toBe('Pending');
  expect(existsSync(bare.kubeconfig)).toBe(false);
  await expect(fetch(bare.server)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
});

describe('a whole cluster', () => {
  let cluster;
  let client;

  beforeAll(async () => {
    cluster = await startCluster();
    client = cluster.client;
    await cluster.addNode('worker');
    await client.create(namespace('shop'));
  });
  afterAll(() => cluster?.stop());

  const becomesReady = (target) => until(async () => isTrue(await client.get(target), 'Ready'));
  const goesAway = (target) => until(async () => !(await client.find(target)));
  const warningAbout = ({ metadata }) =>
    until(async () => {
      const fieldSelector = `involvedObject.uid=${metadata.uid},source=kubelet`;
      return (await client.list('v1', 'Event', { fieldSelector }))[0];
    });

  function clientOf(user) {
    const own = new Client(cluster.server, cluster.ca, cluster.tokenFor(user));
    onTestFinished(() => own.close());
    return own;
  }

  it('rolls a Deployment out, and removes its pods with it', async () => {
    const web = await client.create(deployment('shop/web', { replicas: 3 }));
    await until(async () => (await client.get(web)).status.availableReplicas === 3);
    const pods = await client.list('v1', 'Pod', { labelSelector: 'app=web' });

    await client.delete(web);

    expect(pods.map(({ spec }) => spec.nodeName)).toEqual(['worker', 'worker', 'worker']);
    await Promise.all(pods.map(goesAway));
  });

  const secretVolume = { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] };
  it.each([
    ['crashing', { behaviour: 'crash-loop' }, 'Running', 'CrashLoopBackOff', 'BackOff'],
    ['unready', { image: 'never-ready:1' }, 'Running', undefined, 'Unhealthy'],
    ['unpulled', { image: 'image-pull-failure' }, 'Pending', 'ImagePullBackOff', 'Failed'],
    ['unmounted', { spec: secretVolume }, 'Pending', 'ContainerCreating', 'FailedMount'],
  ])('reports a pod that is %s', async (name, options, phase, waiting, event) => {
    const created = await client.create(pod(`shop/${name}`, options));

    await until(async () => (await client.get(created)).status.containerStatuses);

    const { status } = await client.get(created);
    expect(status.phase).toBe(phase);
    expect(status.containerStatuses[0].ready).toBe(false);
    expect(status.containerStatuses[0].state.waiting?.reason).toBe(waiting);
    expect((await warningAbout(created)).reason).toBe(event);
  });

  it('starts a pod once its ConfigMap appears', async () => {
    const container = { envFrom: [{ configMapRef: { name: 'settings' } }] };
    const api = await client.create(pod('shop/api', { container }));
    expect((await warningAbout(api)).message).toBe('Error: configmap "settings" not found');

    await client.create(ref('v1', 'ConfigMap', 'shop/settings'));

    await becomesReady(api);
  });

  it('keeps a pod that will not stop until its behaviour changes', async () => {
    const stubborn = await client.create(pod('shop/stubborn', { behaviour: 'will-not-stop' }));
    await becomesReady(stubborn);

    await client.delete(stubborn);
    expect((await warningAbout(stubborn)).reason).toBe('FailedKillPod');

    await client.patch(stubborn, { metadata: { annotations: { [BEHAVIOUR_ANNOTATION]: null } } });
    await goesAway(stubborn);
  });

  it('confirms nothing on an unreachable node until it is back', async () => {
    const edge = await cluster.addNode('edge', { pool: 'edge' });
    const stranded = await client.create(pod('shop/stranded', { pool: 'edge' }));
    await becomesReady(stranded);
    await until(() => client.find(ref('coordination.k8s.io/v1', 'Lease', 'kube-node-lease/edge')));

    await cluster.makeUnreachable('edge');
    // Each witness shows that the kubelet has seen what came before it.
    await becomesReady(await client.create(pod('shop/first-witness')));
    await client.delete(stranded);
    await becomesReady(await client.create(pod('shop/second-witness')));

    expect(isTrue(await client.get(stranded), 'Ready')).toBe(false);
    expect(conditionOf(await client.get(edge), 'Ready').status).toBe('Unknown');
    expect((await client.get(edge)).spec.taints).toHaveLength(3);

    await cluster.makeReady('edge');
    await goesAway(stranded);
    expect((await client.get(edge)).spec.taints).toEqual(edge.spec.taints);
  });

  it('taints a node while it is cordoned', async () => {
    const spare = await cluster.addNode('spare', { pool: 'spare' });
    const lastTaint = async () => (await client.get(spare)).spec.taints.at(-1).key;

    await cluster.kubectl(['cordon', 'spare']);
    await until(async () => (await lastTaint()) === 'node.kubernetes.io/unschedulable');
    await cluster.kubectl(['uncordon', 'spare']);
    await until(async () => (await lastTaint()) === spare.spec.taints[0].key);
  });

  it('tells real writes from dry runs, even from one that only looks dry', async () => {
    await cluster.kubectl(
      'create clusterrolebinding writer --clusterrole=cluster-admin --user=writer'.split(' '),
    );
    const bot = clientOf('writer');
    await until(() => bot.list('v1', 'ConfigMap'));
    const note = await bot.create(ref('v1', 'ConfigMap', 'shop/note'));
    const path = await bot.pathOf(note);

    await bot.request('PUT', `${path}?dryRun=All`, note);
    await bot.delete(note, { dryRun: ['All'] });
    await bot.request('DELETE', `${path}?dryRun=All`, { gracePeriodSeconds: 0 });

    const verbs = (requests) => requests.map(({ verb }) => verb);
    expect(await client.find(note)).toBeUndefined();
    expect(verbs(await cluster.audit.dryRuns('writer'))).toEqual(['update', 'delete']);
    expect(verbs(await cluster.audit.writes('writer'))).toEqual(['create', 'delete']);
  });

  it('gives other users no rights', async () => {
    await expect(clientOf('stranger').list('v1', 'Pod')).rejects.toMatchObject({ status: 403 });
    expect((await cluster.audit.requests('stranger')).at(-1)).toMatchObject({
      resource: 'pods',
      code: 403,
    });
  });

  it('installs CRDs from a folder, and runs a simulator for them', async () => {
    const files = new Workspace('crds');
    onTestFinished(() => files.close());
    files.write('policy.yaml', JSON.stringify(smallCrd('test.x-k8s.io', 'Policy', ['v2', 'v1'])));
    await cluster.installCrds(files.folder);
    cluster.simulate({
      name: 'policy controller',
      watch: { Policy: 'test.x-k8s.io/v2' },
      reconcile: (seen) =>
        Promise.all(seen('Policy').map((one) => client.patchStatus(one, one.spec))),
    });

    const policy = await client.create({
      ...ref('test.x-k8s.io/v1', 'Policy', 'shop/a'),
      spec: { size: 2 },
    });

    expect(await until(async () => (await client.get(policy)).status)).toEqual({ size: 2 });
  });

  it('stages an OpenShift upgrade that labelling the masters completes', async () => {
    const version = ref('config.openshift.io/v1', 'ClusterVersion', 'version');
    await openshiftUpgrade.stage(cluster);
    expect(isTrue(await client.get(version), 'Failing')).toBe(true);

    const role = 'node-role.kubernetes.io';
    await cluster.kubectl(['label', 'node', '-l', `${role}/master`, `${role}/control-plane=`]);

    await until(async () => !isTrue(await client.get(version), 'Failing'));
    expect((await client.get(version)).status.history[0].state).toBe('Completed');
    expect((await client.list('batch/v1', 'CronJob'))[0].spec.suspend).toBe(true);
  });

  it('carries on after the API server restarts', async () => {
    await cluster.restartApiServer(() => expect(client.list('v1', 'Pod')).rejects.toThrow());

    await becomesReady(await client.create(pod('shop/afterwards')));
  });
});
