import { describe, expect, it } from 'vitest';
import {
  app,
  budget,
  drain,
  full,
  nodes,
  oneAtATime,
  preflightIn,
  titles,
} from '../support/preflight.ts';

describe('new nodes', () => {
  const pool = (spec = {}, template = {}) => ({
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name: 'default' },
    spec: { template: { spec: template }, ...spec },
  });
  const managed = nodes(2, { labels: { 'karpenter.sh/nodepool': 'default' } });
  const tight = [app('web', ['n1', 'n1']), oneAtATime('web'), full('n2')];

  it('counts on Karpenter while the pool is under its limit', () => {
    expect(drain([managed, tight, pool({ limits: { cpu: 12 } })]).verdict).toBe('clear');
    expect(drain([managed, tight, pool({ limits: { cpu: 8 } })])).toMatchObject({
      verdict: 'blocked',
      problems: [{ cause: 'pool-limit-reached' }],
    });
    expect(
      drain([managed, tight, pool({}, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })]).verdict,
    ).toBe('blocked');
  });

  it('neither clears nor condemns a node of Karpenter when the pools cannot be seen', () => {
    expect(drain([managed, tight]).verdict).toBe('unknown');
  });

  it('counts earlier replacements against the limit', () => {
    const small = nodes(2, { cpu: '8', labels: { 'karpenter.sh/nodepool': 'default' } });
    const apps = ['a', 'b'].map((name) => app(name, ['n1'], { cpu: '3' }));
    const report = drain([
      small,
      apps,
      app('db', ['n2'], { cpu: '8' }),
      pool({ limits: { cpu: 24 } }),
    ]);
    expect(report.verdict).toBe('clear');
    const big = ['a', 'b'].map((name) => app(name, ['n1'], { cpu: '5' }));
    expect(
      titles(
        drain([small, big, app('db', ['n2'], { cpu: '8' }), pool({ limits: { cpu: 24 } })]),
      )[0],
    ).toBe('warning: shop/b has nowhere to go');
  });

  it('does not vouch for cluster-autoscaler, whose maximum it cannot see', () => {
    const status = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'cluster-autoscaler-status', namespace: 'kube-system' },
    };
    expect(titles(drain([nodes(2), tight, status]))[0]).toBe(
      'warning: cluster-autoscaler has to add a node',
    );
  });

  it('uses a surge node', () => {
    expect(drain([nodes(2), tight]).verdict).toBe('blocked');
    expect(drain([nodes(2), tight], { surge: true }).verdict).toBe('clear');
  });

  it('minds do-not-disrupt on the nodes of Karpenter, where it blocks an upgrade', () => {
    const train = app('train', ['n1'], { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } });
    expect(drain([nodes(2), train]).verdict).toBe('clear');
    expect(drain([managed, train, pool()]).problems).toMatchObject([
      { severity: 'warning', cause: 'protection-ignored' },
    ]);
    expect(preflightIn([managed, train, pool()], 'upgrade').problems).toMatchObject([
      { severity: 'critical', cause: 'do-not-disrupt' },
    ]);
    expect(
      preflightIn([managed, train, pool({}, { terminationGracePeriod: '1h' })], 'upgrade').verdict,
    ).toBe('risky');
  });

  it("lets a pool's terminationGracePeriod end the wait for a budget", () => {
    const closed = [managed, app('db', ['n1']), budget('db', { minAvailable: 1 })];
    const verdictWith = (template) => preflightIn([closed, pool({}, template)], 'upgrade').verdict;
    expect([verdictWith({}), verdictWith({ terminationGracePeriod: '1h' })]).toEqual([
      'blocked',
      'risky',
    ]);
  });
});
