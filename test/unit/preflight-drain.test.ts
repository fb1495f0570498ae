import { describe, expect, it } from 'vitest';
import { node } from '../../sandbox/cluster/builders.ts';
import { ago } from '../support/diagnose.ts';
import {
  apart,
  app,
  budget,
  drain,
  full,
  HOST,
  nodes,
  oneAtATime,
  running,
  spread,
  titles,
  ZONE,
} from '../support/preflight.ts';

describe('room', () => {
  it('clears a node whose pods fit elsewhere, and leaves DaemonSet and finished pods out', () => {
    const agent = running('shop/agent', 'n1', { owner: { kind: 'DaemonSet', name: 'agent' } });
    const done = { ...running('shop/done', 'n1'), status: { phase: 'Succeeded' } };
    expect(
      drain([nodes(2), app('web', ['n1', 'n2']), oneAtATime('web'), agent, done]),
    ).toMatchObject({
      verdict: 'clear',
      summary: '1 pod to evict',
      problems: [],
      command: 'kubectl drain n1 --ignore-daemonsets',
    });
  });

  it('counts the room that earlier replacements take', () => {
    const report = drain([
      nodes(2),
      app('api', ['n1'], { cpu: '1500m' }),
      app('web', ['n1'], { cpu: '2' }),
      app('db', ['n2']),
    ]);
    expect(report.verdict).toBe('risky');
    expect(titles(report)).toEqual(['warning: shop/web has nowhere to go']);
    expect(report.problems[0].why).toBe(
      'A replacement for web would stay Pending: no other node fits. The nearest, n2, has 1500m of 4 cpu free, counting 1 pod that moved there first.',
    );
  });

  it('says so when there is no other node', () => {
    expect(drain([nodes(1), app('web', ['n1'])]).problems[0].why).toMatch(
      /Pending: there is no other node\.$/,
    );
  });

  it('gives a host port to one replacement only', () => {
    const port = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
    expect(drain([nodes(2), app('a', ['n1'], port)]).verdict).toBe('clear');
    expect(
      drain([nodes(2), app('a', ['n1'], port), app('b', ['n2'], port)]).problems[0].why,
    ).toMatch(/host port 80/);
  });

  it('frees the zone that the evicted pod had to itself', () => {
    const zones = ['a', 'b', 'a'].map((zone, at) =>
      node(`n${at + 1}`, { labels: { [ZONE]: zone } }),
    );
    const web = app('web', ['n1', 'n2'], { spec: apart('web', ZONE) });
    expect(drain([zones, web]).verdict).toBe('clear');
    expect(drain([zones.slice(0, 2), web]).problems[0].why).toMatch(/anti-affinity/);
  });

  it("heeds a moved pod's anti-affinity towards later ones", () => {
    const shy = app('shy', ['n1'], { cpu: '100m', spec: apart('web') });
    expect(titles(drain([nodes(2), shy, app('web', ['n1'])]))).toEqual([
      'warning: shop/web has nowhere to go',
    ]);
  });

  it('counts the cordoned node in a spread, unless taints are honoured', () => {
    const web = (more) => app('web', ['n1', 'n2'], { spec: spread('web', HOST, more) });
    expect(drain([nodes(2), web({})]).problems[0].why).toMatch(/topology spread/);
    expect(drain([nodes(2), web({ nodeTaintsPolicy: 'Honor' })]).verdict).toBe('clear');
  });

  it('ties a pod to its local volume, but not to an ephemeral one', () => {
    const terms = [{ matchExpressions: [{ key: HOST, operator: 'In', values: ['n1'] }] }];
    const storage = [
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'db-0-data', namespace: 'shop' },
        spec: { volumeName: 'pv' },
      },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name: 'pv' },
        spec: { nodeAffinity: { required: { nodeSelectorTerms: terms } } },
      },
    ];
    const db = (volume) => app('db', ['n1'], { spec: { volumes: [{ name: 'data', ...volume }] } });
    const claimed = db({ persistentVolumeClaim: { claimName: 'db-0-data' } });
    expect(drain([nodes(2), storage, claimed]).problems[0].why).toMatch(/volume's reach/);
    expect(drain([nodes(2), storage, claimed], { surge: true }).verdict).toBe('risky');
    expect(drain([nodes(2), storage, db({ ephemeral: {} })]).verdict).toBe('clear');
    expect(drain([nodes(2), claimed]).verdict).toBe('unknown');
  });

  it('lets a replacement preempt, and follows its victim', () => {
    const dns = (spec) => app('dns', ['n1'], { spec: { priority: 1000, ...spec } });
    expect(titles(drain([nodes(2), dns({}), full('n2')]))).toEqual([
      'warning: shop/dns would preempt other pods',
      'warning: shop/filler-n2 has nowhere to go',
    ]);
    expect(titles(drain([nodes(2), dns({ preemptionPolicy: 'Never' }), full('n2')]))).toEqual([
      'warning: shop/dns has nowhere to go',
    ]);
  });

  it('notes a pod that tolerates the cordon', () => {
    const report = drain([
      nodes(1),
      app('web', ['n1'], { spec: { tolerations: [{ operator: 'Exists' }] } }),
    ]);
    expect(titles(report)).toEqual(['info: shop/web can come back to the drained node']);
  });
});

describe('budgets', () => {
  const web = [app('web', ['n1', 'n1', 'n1']), oneAtATime('web')];

  it('tells a budget that slows the drain from one that deadlocks it', () => {
    const slow = drain([nodes(2), web]);
    expect(slow.verdict).toBe('clear');
    expect(slow.problems[0].why).toMatch(
      /1 of the 3 pods on n1 go at a time, so the drain takes 3 rounds/,
    );

    const stuck = drain([nodes(2), web, app('db', ['n2'], { cpu: '3' })]);
    expect(titles(stuck)).toEqual(['critical: Budget shop/web will deadlock']);
    expect(stuck.problems[0]).toMatchObject({
      pods: ['Pod/shop/web-2'],
      chain: ['PodDisruptionBudget/shop/web', 'Pod/shop/web-1'],
    });
  });

  it('finishes when only the last replacement has nowhere to go', () => {
    expect(titles(drain([nodes(2), web, app('db', ['n2'], { cpu: '2' })]))).toEqual([
      'warning: shop/web has nowhere to go',
      'info: Budget shop/web slows the drain',
    ]);
  });

  it('warns when a deadlock depends on who gets the room first', () => {
    const report = drain([
      nodes(2),
      app('web', ['n1', 'n1']),
      oneAtATime('web'),
      app('batch', ['n1']),
      app('db', ['n2'], { cpu: '3' }),
    ]);
    expect(titles(report)[0]).toBe('warning: Budget shop/web may deadlock');
  });

  it('deadlocks on a pod that nothing recreates', () => {
    const bare = ['a', 'b'].map((name) =>
      running(`shop/${name}`, 'n1', { labels: { app: 'web' } }),
    );
    const [first] = drain([nodes(2), bare, budget('web', { minAvailable: 1 })]).problems;
    expect(first).toMatchObject({
      title: 'Budget shop/web will deadlock',
      cause: 'pod-not-recreated',
    });
  });

  it.each([
    ['budget-single-replica', [budget('web', { minAvailable: 1 })]],
    ['budget-allows-none', [budget('web', { maxUnavailable: 0 })]],
    ['budgets-overlap', [oneAtATime('web'), budget('all', { maxUnavailable: 1, selector: {} })]],
  ])('tells of %s in the words of the incident', (cause, budgets) => {
    expect(drain([nodes(2), app('web', ['n1']), budgets])).toMatchObject({
      verdict: 'blocked',
      problems: [{ cause }],
    });
  });

  it('only warns of a budget that a starting pod has closed for now', () => {
    const withSibling = (unreadyFor) => {
      const [set, first] = app('web', ['n1', 'n2']);
      return drain([
        nodes(2),
        set,
        first,
        app('web', ['n1', 'n2'], { unreadyFor })[2],
        oneAtATime('web'),
      ]);
    };
    expect(titles(withSibling(1))).toEqual([
      'warning: Budget shop/web allows no eviction just now',
    ]);
    expect(withSibling(60).verdict).toBe('blocked');
  });
});

describe('what kubectl drain refuses, loses or waits for', () => {
  it('names the flags, and warns only of the pod that is lost', () => {
    const cache = app('cache', ['n1'], { spec: { volumes: [{ name: 'tmp', emptyDir: {} }] } });
    const report = drain([nodes(2), cache, running('shop/debug', 'n1')]);
    expect(titles(report)).toEqual([
      'warning: Pod shop/debug would be lost',
      'info: Data in emptyDir volumes is deleted',
    ]);
    expect(report.command).toBe(
      'kubectl drain n1 --ignore-daemonsets --delete-emptydir-data --force',
    );
  });

  it('is blocked by a pod that has been Terminating too long', () => {
    const leaving = (minutes) => {
      const [, pod] = app('web', ['n1']);
      const status = {
        conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: ago(600) }],
      };
      return drain([
        nodes(2).map((each) => ({ ...each, status: { ...each.status, ...status } })),
        { ...pod, metadata: { ...pod.metadata, deletionTimestamp: ago(minutes) } },
      ]).verdict;
    };
    expect([-1, 1, 60].map(leaving)).toEqual(['clear', 'risky', 'blocked']);
  });

  it('is blocked on a node that is down', () => {
    const [n1, n2] = nodes(2);
    n1.status.conditions = [{ type: 'Ready', status: 'Unknown', lastTransitionTime: ago(30) }];
    expect(drain([n1, n2, app('web', ['n1'])]).problems).toMatchObject([
      { severity: 'critical', cause: 'node-unreachable' },
    ]);
  });
});
