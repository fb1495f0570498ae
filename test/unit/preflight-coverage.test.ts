import { describe, expect, it } from 'vitest';
import { node } from '../../sandbox/cluster/builders.ts';
import { snapshotOf } from '../support/diagnose.ts';
import { app, budget, nodes, oneAtATime, preflightIn, preflightOn } from '../support/preflight.ts';

describe('blind spots', () => {
  const verdictOn = (objects) => preflightOn(snapshotOf(objects), 'node/n1');
  const dns = app('dns', ['n2'], { namespace: 'kube-system' });

  it.each([
    ['PodDisruptionBudget', [nodes(2), dns, app('web', ['n1'])]],
    ['Pod', [nodes(2), oneAtATime('web')]],
    ['Node', [dns, app('web', ['n1']), oneAtATime('web')]],
  ])('never clears a dump without %s objects', (kind, objects) => {
    expect(verdictOn(objects)).toMatchObject({
      verdict: 'unknown',
      blindSpots: [expect.stringContaining(`no ${kind} objects`)],
    });
  });

  it("never clears a dump of one namespace, but still tells of that namespace's blocker", () => {
    expect(verdictOn([nodes(2), app('web', ['n1', 'n2']), oneAtATime('web')]).verdict).toBe(
      'unknown',
    );
    expect(
      verdictOn([nodes(2), app('web', ['n1']), budget('web', { minAvailable: 1 })]).verdict,
    ).toBe('blocked');
  });

  it('does without workloads and events where the budgets have a status', () => {
    const counted = {
      ...oneAtATime('web'),
      status: { expectedPods: 2, desiredHealthy: 1, currentHealthy: 2, disruptionsAllowed: 1 },
    };
    const pods = [dns, app('web', ['n1', 'n2'])].flat().filter(({ kind }) => kind === 'Pod');
    expect(verdictOn([nodes(2), pods, counted])).toMatchObject({
      verdict: 'clear',
      blindSpots: [],
    });
  });

  it('suggests the node that was meant', () => {
    expect(preflightIn([node('worker-1')], 'Nodes/wroker-1').notFound).toBe(
      'There is no node named wroker-1. Did you mean worker-1?',
    );
  });
});
