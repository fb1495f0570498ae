import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { deployment, namespace, pod, startCluster } from '../../sandbox/cluster/index.ts';
import { budget } from '../../sandbox/incidents/blocked-drain.ts';
import { Budgets } from '../../src/cluster/objects/budget.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { recount, tallyOf } from '../../src/diagnosis/drains/budget.ts';
import { evictionOf } from '../../src/diagnosis/drains/eviction.ts';
import { connect } from '../support/live.ts';
import { realEviction } from '../support/real-eviction.ts';

let cluster, client, bot;

beforeAll(async () => {
  cluster = await startCluster();
  client = cluster.client;
  bot = connect(cluster.botKubeconfig);
});

afterAll(async () => {
  await bot?.close();
  await cluster?.stop();
});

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
      const real = await realEviction(client, one);
      seen.add(real);
      const predicted = allowed ? 'allowed' : why === 'overlap' ? why : 'spent';
      expect(predicted, `${one.metadata.namespace}/${one.metadata.name}`).toBe(real);
    }
    expect(predictions.length).toBeGreaterThan(150);
    expect(seen).toEqual(new Set(['allowed', 'overlap', 'spent']));
  });
});
