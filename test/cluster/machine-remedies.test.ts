/** Every remedy's writes on a real API server, under both generations of Cluster API's CRDs. */
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { Blueprint } from '../../sandbox/cluster-api/blueprint.ts';
import { clusterApi } from '../../sandbox/cluster-api/controllers.ts';
import { createAll, smallCrdsFor } from '../../sandbox/cluster-api/install.ts';
import { BARE, namespace, pod, startCluster, until } from '../../sandbox/cluster/index.ts';
import { typeOf } from '../../src/remedies/writes/registry.ts';
import { offerIn } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';
import {
  base64,
  caFiles,
  certificates,
  clusterWithCa,
  HOOK,
  managed,
  PAUSED,
  silence,
  whole,
} from '../support/machines.ts';

/** Upstream's CRDs are not part of the project. Where they are not beside it, small ones stand in. */
const UPSTREAM = fileURLToPath(new URL('../../../shared/crds/', import.meta.url));
const RELEASES = {
  v1beta1: ['cluster-api-v1.9.11', 'cluster-api-provider-vsphere-v1.12.1'],
  v1beta2: ['cluster-api-v1.14.0', 'cluster-api-provider-vsphere-v1.16.1'],
};

describe.each(['v1beta1', 'v1beta2'])('under %s', (generation) => {
  let cluster, bot, ca, stopControllers;
  const planFor = (name) => new Blueprint(name, 'alpha', generation);

  beforeAll(async () => {
    [cluster, ca] = await Promise.all([startCluster(BARE), certificates({ old: {}, fresh: {} })]);
    const folders = [...RELEASES[generation], 'cluster-api-ipam-provider-in-cluster-v1.0.3'];
    const sources = existsSync(UPSTREAM)
      ? folders.map((name) => UPSTREAM + name)
      : [smallCrdsFor(planFor('any'))];
    for (const source of sources) await cluster.installCrds(source);
    bot = connect(cluster.botKubeconfig);
  });
  afterEach(() => stopControllers?.());
  afterAll(() => {
    bot.close();
    return cluster.stop();
  });

  async function findingFor(plan, past) {
    const findings = await bot.findings({ past: { inputs: {}, runs: {}, ...past } });
    return findings.find(({ stuck }) =>
      stuck.some((ref) => ref.startsWith(`Machine/${plan.namespace}/`)),
    );
  }

  async function fix(plan, objects, id, input) {
    await createAll(cluster.client, [namespace(plan.namespace), ...objects]);
    const offer = offerIn(await findingFor(plan, { inputs: { [id]: input } }), id);
    const happened = () =>
      Promise.all(offer.plan.writes.map((write) => typeOf(write).happened(write, bot.api)));
    expect(offer.refused).toBeNull();
    expect(await happened()).not.toContain(true);
    await bot.apply(offer);
    expect(await happened()).not.toContain(false);
    return offer;
  }

  /** The simulated controllers speak v1beta1. */
  async function clears(plan) {
    if (generation !== 'v1beta1') return;
    stopControllers = cluster.simulate(clusterApi(plan));
    await until(async () => !(await findingFor(plan)));
  }

  const stuckAt = (plan, type, options) =>
    plan.machine(plan.namespace, {
      deletedMinutesAgo: 0,
      conditions: type && [plan.condition(type, 'False', 'Waiting')],
      ...options,
    });

  it('resumes a Cluster', async () => {
    const plan = planFor('paused-cluster');
    await fix(plan, [plan.cluster({ paused: true }), ...whole(stuckAt(plan))], 'resume');
    await clears(plan);
  });

  it('resumes a Machine', async () => {
    const plan = planFor('paused-machine');
    await fix(plan, whole(stuckAt(plan, undefined, { annotations: PAUSED })), 'resume');
    await clears(plan);
  });

  it('releases a hook', async () => {
    const plan = planFor('hook');
    const annotations = { [`${HOOK}/logs`]: 'archiver' };
    await fix(
      plan,
      whole(stuckAt(plan, 'PreTerminateDeleteHookSucceeded', { annotations })),
      'release-hook',
    );
    await clears(plan);
  });

  it('skips the wait for a volume that only the Node lists', async () => {
    const plan = planFor('detach');
    const parts = stuckAt(plan, 'VolumeDetachSucceeded');
    parts.node.status.volumesAttached = [{ name: 'kubernetes.io/csi/csi^disk-1', devicePath: '' }];
    await fix(plan, whole(parts), 'skip-detach-wait');
    await clears(plan);
  });

  it('skips the drain of a dead node', async () => {
    const plan = planFor('drain');
    const parts = stuckAt(plan, 'DrainingSucceeded');
    silence(parts.node, plan.ago(30));
    await fix(
      plan,
      [...whole(parts), pod('drain/web', { spec: { nodeName: 'drain' } })],
      'skip-drain',
    );
    await clears(plan);
  });

  it("removes a Machine's finalizer, and its Node", async () => {
    const plan = planFor('finalizer');
    const { machine, node } = stuckAt(plan);
    await fix(plan, [machine, silence(node, plan.ago(30))], 'remove-machine-finalizer');
    expect([await cluster.client.find(machine), await cluster.client.find(node)]).toEqual([
      undefined,
      undefined,
    ]);
  });

  it('replaces a worker that never joined', async () => {
    const plan = planFor('replace');
    const objects = [
      ...plan.workers(2),
      ...whole(plan.machine('joined')),
      ...managed(plan.machine('w-1', { state: 'booted' })),
    ];
    await fix(plan, objects, 'replace-machine', 'opened the firewall');
    await clears(plan);
  });

  it('does not replace a VM that may have joined unseen', async () => {
    const plan = planFor('unseen');
    await createAll(cluster.client, [
      namespace('unseen'),
      ...plan.workers(1),
      ...managed(plan.machine('w-2', { state: 'booted' })),
    ]);
    const finding = await findingFor(plan, {
      inputs: { 'replace-machine': 'opened the firewall' },
    });
    expect(offerIn(finding, 'replace-machine').refused).toMatch(
      /whether this VM has joined is unknown/,
    );
  });

  it('replaces a CA in the control plane and the template, and nothing else', async () => {
    const plan = planFor('files');
    const objects = clusterWithCa(plan, ca.old.pem);
    const offer = await fix(plan, objects, 'replace-registry-ca', ca.fresh.pem);
    const [controlPlane, template] = await Promise.all(
      [objects[1], objects[4]].map((object) => cluster.client.get(object)),
    );
    expect(controlPlane.spec.kubeadmConfigSpec.files).toEqual(caFiles(ca.fresh.pem));
    expect(template.spec.template.spec.files).toEqual(caFiles(ca.fresh.pem));
    await expect(bot.apply(offer)).rejects.toThrow(/has been changed/);
    await cluster.client.delete(plan.node('cp-1'));
  });

  it('replaces a CA in the topology variable', async () => {
    const plan = planFor('topology');
    const trust = (pem) => [
      {
        name: 'trust',
        value: { additionalTrustedCAs: [{ name: 'imageRepository', data: base64(pem) }] },
      },
    ];
    const named = generation === 'v1beta1' ? { class: 'tkg' } : { classRef: { name: 'tkg' } };
    const spec = { topology: { ...named, version: 'v1.28.4', variables: trust(ca.old.pem) } };
    await fix(plan, clusterWithCa(plan, ca.old.pem, { spec }), 'replace-registry-ca', ca.fresh.pem);
    expect((await cluster.client.get(plan.cluster())).spec.topology.variables).toEqual(
      trust(ca.fresh.pem),
    );
  });
});
