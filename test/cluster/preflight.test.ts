import { execFile } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  deployment,
  namespace,
  pod,
  ref,
  startCluster,
  until,
} from '../../sandbox/cluster/index.ts';
import { startRedis } from '../../sandbox/redis.ts';
import { runBot } from '../support/bot.ts';
import { drainCases, drainFinishes, settled, stage } from '../support/drain-cases.ts';
import { connect } from '../support/live.ts';
import { budget, preflightOn } from '../support/preflight.ts';

const AT_ONCE = 16;
const CASES = Number(process.env.PREFLIGHT_CASES ?? AT_ONCE);
const SEED = Number(process.env.PREFLIGHT_SEED ?? 1);

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

describe('on a cluster with one node that cannot be drained', () => {
  beforeAll(async () => {
    const { client } = cluster;
    await cluster.addNode('worker-1', { pool: 'shop' });
    const web = deployment('shop/web', {
      pool: 'shop',
      replicas: 3,
      requests: { cpu: '1' },
      spec: { volumes: [{ name: 'tmp', emptyDir: {} }] },
    });
    await client.apply(
      namespace('shop'),
      ref('v1', 'ServiceAccount', 'shop/default'),
      web,
      pod('shop/debug', { pool: 'shop' }),
    );
    const [made] = await client.apply(budget('web', { maxUnavailable: 1 }));
    await until(async () => (await client.get(made)).status.currentHealthy === 3);
    await cluster.addNode('worker-2', { pool: 'shop', cpu: '1500m' });
  });

  const unstick = (args, kubeconfig = cluster.botKubeconfig) =>
    new Promise((resolve) => {
      const env = { PATH: process.env.PATH, KUBECONFIG: kubeconfig };
      execFile(
        process.execPath,
        ['dist/cli/main.js', 'preflight', ...args],
        { env },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });

  it('answers in Slack, and writes nothing', async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const { ask } = await runBot({ cluster, redis });

    expect((await ask('preflight Node `worker-1`')).plainText).toMatch(
      /The drain of worker-1 will get stuck[^]*Budget shop\/web will deadlock[^]*worker-2, has 500m of 1500m cpu free[^]*shop\/debug would be lost[^]*--delete-emptydir-data --force/,
    );
    expect((await ask('preflight node/worker-2')).plainText).toMatch(/Nothing stands in the way/);
    expect((await ask('preflight upgrade')).plainText).toMatch(
      /The upgrade will get stuck[^]*deadlock.* on worker-1/,
    );
    expect((await ask('preflight upgrade —surge')).plainText).toMatch(
      /needs a look first[^]*slows the drain/,
    );
    expect((await ask('preflight node/wroker-1')).plainText).toMatch(/Did you mean worker-1/);
    expect((await ask('preflight')).plainText).toMatch(/node\/<name>, or upgrade/);
    expect(await cluster.audit.writes('unstick')).toEqual([]);
  });

  it('gives a pipeline its exit code, live and from a dump', async () => {
    const kinds = 'nodes,namespaces,pods,pdb';
    const dump = cluster.workspace.write(
      'dump.json',
      await cluster.kubectl(['get', kinds, '-A', '-o', 'json']),
    );
    const [live, dumped, clear, lenient, typo] = await Promise.all([
      unstick(['node/worker-1', '-o', 'json']),
      unstick(['upgrade', dump]),
      unstick(['node/worker-2']),
      unstick(['upgrade', dump, '--surge', '--fail-on', 'blocker']),
      unstick(['node/worker-3', dump]),
    ]);
    expect([live, dumped, clear, lenient, typo].map(({ code }) => code)).toEqual([1, 1, 0, 0, 2]);
    expect(JSON.parse(live.stdout).problems[0]).toMatchObject({
      severity: 'critical',
      cause: 'replacement-fits-nowhere',
      nodes: ['worker-1'],
    });
    expect(dumped.stdout).toMatch(/^BLOCKER Budget shop\/web will deadlock/);
    expect(lenient.stdout).toMatch(/^WARNING Pod shop\/debug would be lost/);
    expect(typo.stderr).toMatch(/no node named worker-3/);
  });

  it('does not clear a drain when it may not read budgets', async () => {
    await cluster.kubectl([
      'create',
      'clusterrole',
      'some',
      '--verb=get,list',
      '--resource=nodes,pods',
    ]);
    await cluster.kubectl([
      'create',
      'clusterrolebinding',
      'some',
      '--clusterrole=some',
      '--user=reader',
    ]);
    const { code, stdout } = await unstick(
      ['node/worker-2', '--fail-on', 'blocker'],
      cluster.kubeconfigFor('reader'),
    );
    expect(stdout).toMatch(
      /Reading PodDisruptionBudget objects is forbidden[^]*Too little can be seen/,
    );
    expect(code).toBe(2);
  });

  it('names only flags that kubectl drain refuses to start without', async () => {
    const dryRun = (flag) => cluster.kubectl(['drain', 'worker-1', '--dry-run=client', flag]);
    await expect(dryRun('--force')).rejects.toThrow(/--delete-emptydir-data/);
    await expect(dryRun('--delete-emptydir-data')).rejects.toThrow(/--force/);
  });
});

it(
  `agrees with kubectl drain on ${CASES} generated clusters`,
  { timeout: 120_000 * Math.ceil(CASES / AT_ONCE) },
  async () => {
    const live = connect(cluster.botKubeconfig);
    onTestFinished(() => live.close());
    const all = drainCases(CASES, SEED);
    const results = [];

    for (let from = 0; from < all.length; from += AT_ONCE) {
      const cases = all.slice(from, from + AT_ONCE);
      const before = await Promise.all(cases.map((one) => stage(cluster, one)));
      const reports = await live.read((snapshot) =>
        cases.map(({ node }) => preflightOn(snapshot, `node/${node}`, { stuckAfterMs: 0 })),
      );
      const drains = cases.map(async (one, at) => {
        const { verdict, problems, command } = reports[at];
        const titles = problems.map(({ title }) => title);
        const says = (words) => titles.some((title) => title.includes(words));
        const finishes = await drainFinishes(cluster, one, command);
        const strands = (await settled(cluster, one)).pending.some(
          (count, app) => count > before[at].pending[app],
        );
        const isRace = verdict !== 'blocked' && says('may deadlock');
        const foreseen =
          verdict === 'blocked' ? 'stuck' : says('nowhere to go') ? 'strands' : 'clean';
        const path = ['will deadlock', 'slows'].filter(says);
        const real = finishes ? (strands ? 'strands' : 'clean') : 'stuck';
        results.push({
          foreseen: isRace ? 'race' : foreseen,
          real,
          path,
          titles,
          case: JSON.stringify(one),
        });
      });
      await Promise.all(drains);
    }

    const tally = {};
    for (const key of results.flatMap(({ foreseen, real, path }) => [
      `${foreseen} → ${real}`,
      ...path,
    ]))
      tally[key] = (tally[key] ?? 0) + 1;
    if (process.env.PREFLIGHT_CASES) console.log(tally);
    // A preflight tells of the worst order in which replacements take room, and a drain may be luckier.
    const isLucky = ({ foreseen, real }) => foreseen === 'strands' && real === 'clean';
    const wrong = results.filter(
      (one) => ![one.real, 'race'].includes(one.foreseen) && !isLucky(one),
    );
    expect(wrong).toEqual([]);
    expect(results.filter(isLucky).length).toBeLessThanOrEqual(CASES / 8);
    expect(new Set(results.map(({ real }) => real))).toEqual(
      new Set(['stuck', 'strands', 'clean']),
    );
  },
);
