import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { deployment, namespace, ref, startCluster, until } from '../../sandbox/cluster/index.ts';
import {
  budget,
  drain,
  DRAINED_NODE,
  stageBlockedDrain,
  WEB_BUDGET,
} from '../../sandbox/incidents/blocked-drain.ts';
import { typeOf } from '../../src/remedies/writes/registry.ts';
import { library } from '../support/diagnose.ts';
import { connect } from '../support/live.ts';
import { about, offering } from '../support/offering.ts';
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
    const { finding, offer } = await offering(bot, `Node/${DRAINED_NODE}`, 'relax-budget');

    expect(finding.title).toBe(`The drain of ${DRAINED_NODE} is blocked`);
    expect(finding.why).toContain('minAvailable 50% of 3 needs 2; 2 are healthy');
    expect(finding.why).toMatch(/cpu/i);
    expect(finding.warnings.join()).toContain('v1.30.9+rke2r1');
    expect(offer.plan.effect).toContain('1 of 3 replicas will be left running');
    expect(await isOver(offer)).toBe(false);

    await bot.apply(offer);
    expect(await drained).toContain(`node/${DRAINED_NODE} drained`);
    expect(await isOver(offer)).toBe(true);
    expect(await about(bot, `Node/${DRAINED_NODE}`)).toBeUndefined();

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
    const { offer } = await offering(bot, `Node/${remedy}-1`, remedy);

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

    await bot.apply((await offering(bot, 'Node/abandon-1', 'abandon-drain')).offer);

    expect((await client.get(ref('v1', 'Node', 'abandon-1'))).spec.unschedulable).toBeUndefined();
    expect(await about(bot, 'Node/abandon-1')).toBeUndefined();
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
    const { finding, offer } = await offering(bot, 'Node/karpenter-1', 'allow-disruption');
    expect(finding.cause).toBe('do-not-disrupt');

    await bot.apply(offer);

    const [held] = await client.list('v1', 'Pod', { namespace: 'karpenter' });
    expect(held.metadata.annotations ?? {}).not.toHaveProperty(Object.keys(annotations));
    expect(await realEviction(client, held)).toBe('allowed');
  });
});
