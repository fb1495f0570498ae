import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  ApiError,
  deployment,
  namespace,
  pod,
  ref,
  smallCrd,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import {
  budget,
  drain,
  DRAINED_NODE,
  stageBlockedDrain,
  WEB_BUDGET,
} from '../../sandbox/incidents/blocked-drain.ts';
import { openshiftUpgrade } from '../../sandbox/incidents/openshift-upgrade.ts';
import { Budgets } from '../../src/cluster/objects/budget.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { recount, tallyOf } from '../../src/diagnosis/drains/budget.ts';
import { evictionOf } from '../../src/diagnosis/drains/eviction.ts';
import { typeOf } from '../../src/remedies/writes/registry.ts';
import { library, offerIn } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';

let cluster, client, bot;

beforeAll(async () => {
  cluster = await startCluster();
  client = cluster.client;
  await cluster.installCrds([
    smallCrd('config.openshift.io', 'ClusterVersion', ['v1'], 'Cluster'),
    smallCrd('config.openshift.io', 'ClusterOperator', ['v1'], 'Cluster'),
    smallCrd('machineconfiguration.openshift.io', 'MachineConfigPool', ['v1'], 'Cluster'),
  ]);
  bot = connect(cluster.botKubeconfig);
});

afterAll(async () => {
  await bot?.close();
  await cluster?.stop();
});

const about = async (object) => (await bot.findings()).find(({ stuck }) => stuck.includes(object));

/** The finding about an object, once it has the remedy on offer. */
async function offering(object, remedy) {
  const look = async () => {
    const finding = await about(object);
    const offer = finding && offerIn(finding, remedy);
    return offer?.plan && { finding, offer };
  };
  return until(look, { what: `${remedy} to be offered for ${object}` });
}

const isOver = ({ id, plan }) =>
  bot.read((snapshot) => library.remedy(id).isOver(plan.temporary.subject, snapshot));

async function restore({ plan }) {
  await bot.apply({ plan: { writes: plan.writes.map((write) => typeOf(write).reverse(write)) } });
}

/** A workload on node `<name>-1` under a budget, with room on `<name>-2`. */
async function stage(name, rule, options = {}) {
  const { replicas = 1, behaviour } = options;
  await cluster.addNode(`${name}-1`, { pool: name });
  const [, , guard] = await client.apply(
    namespace(name),
    deployment(`${name}/app`, { pool: name, ...options }),
    budget(`${name}/guard`, 'app', rule),
  );
  await until(async () => {
    const pods = await client.list('v1', 'Pod', { namespace: name });
    const { status } = await client.get(guard);
    const running = pods.filter((one) => one.status.phase === 'Running').length;
    return (
      running === replicas &&
      status.expectedPods === replicas &&
      status.currentHealthy === (behaviour ? 0 : replicas)
    );
  });
  await cluster.addNode(`${name}-2`, { pool: name });
  return guard;
}

describe.concurrent('a real kubectl drain', () => {
  it('is blocked by 50% of 3 replicas on 2 workers, and ends once the budget is relaxed', async () => {
    const { drained } = await stageBlockedDrain(cluster);
    const { finding, offer } = await offering(`Node/${DRAINED_NODE}`, 'relax-budget');

    expect(finding.title).toBe(`The drain of ${DRAINED_NODE} is blocked`);
    expect(finding.why).toContain('minAvailable 50% of 3 needs 2; 2 are healthy');
    expect(finding.why).toMatch(/cpu/i);
    expect(finding.warnings.join()).toContain('v1.30.9+rke2r1');
    expect(offer.plan.effect).toContain('1 of 3 replicas will be left running');
    expect(await isOver(offer)).toBe(false);

    await bot.apply(offer);
    expect(await drained).toContain(`node/${DRAINED_NODE} drained`);
    expect(await isOver(offer)).toBe(true);
    expect(await about(`Node/${DRAINED_NODE}`)).toBeUndefined();

    await restore(offer);
    expect((await client.get(WEB_BUDGET)).spec).toEqual(WEB_BUDGET.spec);
  });

  it.each([
    ['add-replica', { minAvailable: 1 }, {}],
    ['relax-budget', { maxUnavailable: 0 }, { replicas: 2 }],
    ['open-budget', { maxUnavailable: 0 }, {}],
    ['evict-unhealthy', { minAvailable: 1 }, { replicas: 2, behaviour: 'crash-loop' }],
  ])('ends after %s, which can then be taken back', async (remedy, rule, options) => {
    const guard = await stage(remedy, rule, options);
    const drained = drain(cluster, `${remedy}-1`);
    const { offer } = await offering(`Node/${remedy}-1`, remedy);

    await bot.apply(offer);
    expect(await drained).toContain('drained');
    expect(await isOver(offer)).toBe(true);

    await restore(offer);
    expect((await client.get(guard)).spec).toEqual(guard.spec);
    const app = await client.get(ref('apps/v1', 'Deployment', `${remedy}/app`));
    expect(app.spec.replicas).toBe(options.replicas ?? 1);
  });

  it('is abandoned by an uncordon', async () => {
    await stage('abandon', { minAvailable: 1 });
    await expect(cluster.kubectl(['drain', 'abandon-1', '--timeout=1s'])).rejects.toThrow(
      /timeout/,
    );

    await bot.apply((await offering('Node/abandon-1', 'abandon-drain')).offer);

    expect((await client.get(ref('v1', 'Node', 'abandon-1'))).spec.unschedulable).toBeUndefined();
    expect(await about('Node/abandon-1')).toBeUndefined();
  });
});

describe.concurrent('other drainers', () => {
  it('lets Karpenter evict a pod once do-not-disrupt is removed', async () => {
    const annotations = { 'karpenter.sh/do-not-disrupt': 'true' };
    await stage('karpenter', { maxUnavailable: 1 }, { annotations });
    const node = await client.patch(ref('v1', 'Node', 'karpenter-1'), {
      metadata: { finalizers: ['karpenter.sh/termination'] },
    });
    await client.delete(node);
    const { finding, offer } = await offering('Node/karpenter-1', 'allow-disruption');
    expect(finding.cause).toBe('do-not-disrupt');

    await bot.apply(offer);

    const [held] = await client.list('v1', 'Pod', { namespace: 'karpenter' });
    expect(held.metadata.annotations ?? {}).not.toHaveProperty(Object.keys(annotations));
    expect(await realEviction(held)).toBe('allowed');
  });

  it('clears the OpenShift upgrade by labelling the masters, and then unpauses their pool', async () => {
    await openshiftUpgrade.stage(cluster);
    const { offer } = await offering('ClusterVersion/version', 'label-masters');
    expect(offer.plan.effect).toBe('The pod will then fit master-0, master-1 and master-2.');
    await bot.apply(offer);
    await until(async () => !(await about('ClusterVersion/version')));

    const pool = ref('machineconfiguration.openshift.io/v1', 'MachineConfigPool', 'master');
    pool.metadata.labels = {
      'operator.machineconfiguration.openshift.io/required-for-upgrade': '',
    };
    await client.apply(
      {
        ...pool,
        spec: {
          paused: true,
          nodeSelector: { matchLabels: { 'node-role.kubernetes.io/master': '' } },
        },
        status: { machineCount: 3, updatedMachineCount: 0 },
      },
      {
        ...ref('config.openshift.io/v1', 'ClusterOperator', 'machine-config'),
        status: { conditions: [{ type: 'Degraded', status: 'True' }] },
      },
    );
    await client.patchStatus(ref('config.openshift.io/v1', 'ClusterVersion', 'version'), {
      history: [{ state: 'Partial' }],
    });
    await bot.apply((await offering('ClusterVersion/version', 'unpause-pool')).offer);
    expect((await client.get(pool)).spec.paused).toBe(false);
  });
});

async function realEviction({ metadata: { name, namespace } }) {
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
  try {
    await client.request('POST', `${path}?dryRun=All`, {
      ...body,
      deleteOptions: { dryRun: ['All'] },
    });
    return 'allowed';
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.message.includes('more than one PodDisruptionBudget')) return 'overlap';
    if (error.status === 429) return 'spent';
    throw error;
  }
}

describe('the model of budgets and evictions', () => {
  const amount = fc.oneof(
    fc.integer({ min: 0, max: 4 }),
    fc.constantFrom('0%', '1%', '34%', '50%', '67%', '100%'),
  );
  const app = fc.constantFrom('a', 'b');
  const expression = fc.oneof(
    fc.record({
      key: fc.constant('app'),
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.tuple(app),
    }),
    fc.record({ key: fc.constant('tier'), operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  );
  const rule = fc.record({
    limit: fc.oneof(
      { weight: 6, arbitrary: amount.map((minAvailable) => ({ minAvailable })) },
      { weight: 6, arbitrary: amount.map((maxUnavailable) => ({ maxUnavailable })) },
      { weight: 1, arbitrary: fc.constant({}) },
    ),
    selector: fc.oneof(
      { weight: 3, arbitrary: app.map((name) => ({ matchLabels: { app: name } })) },
      { weight: 3, arbitrary: expression.map((one) => ({ matchExpressions: [one] })) },
      { weight: 1, arbitrary: fc.constantFrom({}, undefined) },
    ),
    unhealthyPodEvictionPolicy: fc.constantFrom(undefined, 'IfHealthyBudget', 'AlwaysAllow'),
  });
  const state = fc.constantFrom(
    'ready',
    'ready',
    'ready',
    'ready',
    'unready',
    'unready',
    'pending',
    'terminating',
    'finished',
  );
  const group = fc.record({
    owner: fc.constantFrom(
      'StatefulSet',
      'StatefulSet',
      'StatefulSet',
      'StatefulSet',
      'none',
      'DaemonSet',
    ),
    states: fc.array(state, { minLength: 1, maxLength: 4 }),
    missing: fc.integer({ min: 0, max: 1 }),
  });
  const scenario = fc.record({
    a: group,
    b: group,
    rules: fc.array(rule, { minLength: 1, maxLength: 2 }),
  });

  /** The owner is being deleted, so that its controller leaves the pods as they are arranged. */
  async function frozenOwner(ns, name, { owner: kind, states, missing }) {
    if (kind === 'none') return [];
    const { spec } = deployment(name, {
      labels: { app: `${name}-own` },
      pool: 'nowhere',
      spec: { schedulerName: 'none' },
    });
    const owner = await client.create({
      apiVersion: 'apps/v1',
      kind,
      metadata: { name, namespace: ns, finalizers: ['example.com/hold'] },
      spec: kind === 'DaemonSet' ? { ...spec, replicas: undefined } : { ...spec, replicas: 0 },
    });
    await client.delete(owner);
    if (kind === 'StatefulSet')
      await client.patch(owner, { spec: { replicas: states.length + missing } });
    return [{ apiVersion: 'apps/v1', kind, name, uid: owner.metadata.uid, controller: true }];
  }

  async function arrange({ a, b, rules }, at) {
    const ns = `model-${at}`;
    await client.apply(namespace(ns));
    for (const [name, members] of Object.entries({ a, b })) {
      const ownerReferences = await frozenOwner(ns, name, members);
      for (const [index, state] of members.states.entries()) {
        const wanted = pod(`${ns}/${name}-pod-${index}`, {
          labels: { app: name, tier: index % 2 ? 'odd' : undefined },
          behaviour: 'untouched',
          spec: { nodeName: 'model' },
        });
        const phase = { pending: 'Pending', finished: 'Succeeded' }[state] ?? 'Running';
        const ready = state === 'ready' || state === 'terminating' ? 'True' : 'False';
        const made = await client.create({
          ...wanted,
          metadata: { ...wanted.metadata, ownerReferences, finalizers: ['example.com/hold'] },
          status: { phase, conditions: [{ type: 'Ready', status: ready }] },
        });
        if (state === 'terminating') await client.delete(made, { gracePeriodSeconds: 3600 });
      }
    }
    for (const [index, { limit, ...spec }] of rules.entries()) {
      await client.create(budget(`${ns}/rule-${index}`, '', { ...limit, ...spec }));
    }
  }

  it('agrees with the disruption controller and with dry-run evictions', async () => {
    await cluster.addNode('model', { pool: 'model', pods: 1000 });
    await Promise.all(fc.sample(scenario, { seed: 21824, numRuns: 40 }).map(arrange));
    const generated = (objects) =>
      objects.filter(({ metadata }) => metadata.namespace.startsWith('model-'));
    const essence = (tally) => (tally.fault ? 'cannot be computed' : tally);

    await expect
      .poll(
        () =>
          bot.read((snapshot) =>
            generated(snapshot.list(Budgets))
              .map((one) => [
                one.metadata,
                essence(recount(one, snapshot)),
                essence(tallyOf(one, snapshot)),
              ])
              .filter(([, ours, theirs]) => JSON.stringify(ours) !== JSON.stringify(theirs)),
          ),
        { timeout: 40_000, interval: 500 },
      )
      .toEqual([]);

    const predictions = await bot.read((snapshot) =>
      generated(snapshot.list(Pods)).map((one) => [one, evictionOf(one, snapshot)]),
    );
    const seen = new Set();
    for (const [one, { allowed, why }] of predictions) {
      const real = await realEviction(one);
      seen.add(real);
      const predicted = allowed ? 'allowed' : why === 'overlap' ? why : 'spent';
      expect(predicted, `${one.metadata.namespace}/${one.metadata.name}`).toBe(real);
    }
    expect(predictions.length).toBeGreaterThan(150);
    expect(seen).toEqual(new Set(['allowed', 'overlap', 'spent']));
  });
});
