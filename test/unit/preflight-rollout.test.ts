/** An upgrade of a cluster that holds its own Machines. */
import { describe, expect, it } from 'vitest';
import { HOOK, managed, PAUSED, plan } from '../support/machines.ts';
import { app, budget, oneAtATime, preflightIn, titles } from '../support/preflight.ts';

/** Two workers. `spec` and `annotations` are their Machines', and `rollout` their MachineDeployment's. */
function cluster({ spec, annotations, rollout, conditions } = {}) {
  const [deployment, ...rest] = plan.workers(2);
  Object.assign(deployment.spec, rollout);
  const workers = ['w-1', 'w-2'].map((name) => {
    const parts = plan.machine(name, { annotations });
    parts.machine.metadata.labels['cluster.x-k8s.io/deployment-name'] = deployment.metadata.name;
    Object.assign(parts.machine.spec, spec);
    parts.node.spec.taints = [];
    return [managed(parts), parts.node];
  });
  return [plan.cluster(), plan.controlPlane({ conditions }), deployment, rest, workers];
}

const upgrade = (...objects) => preflightIn(objects, 'upgrade');
const NO_SURGE = { strategy: { rollingUpdate: { maxSurge: 0 } } };

describe('surge', () => {
  const tight = [app('web', ['w-1', 'w-1', 'w-2', 'w-2'], { cpu: '2' }), oneAtATime('web')];

  it('makes room, unless the rollout has none', () => {
    expect(upgrade(cluster(), tight).verdict).toBe('clear');
    for (const rollout of [NO_SURGE, { rollout: NO_SURGE }, { strategy: { type: 'OnDelete' } }])
      expect(upgrade(cluster({ rollout }), tight).verdict).toBe('blocked');
  });

  it('needs a free address, unless the rollout has none', () => {
    const full = [plan.pool(['192.0.2.20'], 1), plan.claim('w-1', 'a')];
    expect(upgrade(cluster(), full).verdict).toBe('blocked');
    expect(upgrade(cluster({ rollout: NO_SURGE }), full).verdict).toBe('clear');
  });
});

it('is not stuck by a budget where the drain is skipped or timed', () => {
  const closed = [app('db', ['w-1']), budget('db', { minAvailable: 1 })];
  const annotations = { 'machine.cluster.x-k8s.io/exclude-node-draining': '' };
  expect(upgrade(cluster(), closed).verdict).toBe('blocked');
  expect(upgrade(cluster({ annotations }), closed).verdict).toBe('clear');
  const timed = cluster({ spec: { nodeDrainTimeout: '10m0s' } });
  expect(titles(upgrade(timed, closed))).toEqual([
    expect.stringMatching(/^warning.*after 10 min$/),
  ]);
  expect(preflightIn([timed, closed], 'node/w-1').verdict).toBe('blocked');
});

it('is blocked by a control plane that has been unhealthy for a while', () => {
  const since = (minutes) => [
    plan.condition('ControlPlaneComponentsHealthy', 'False', 'Down', '', minutes),
  ];
  expect(upgrade(cluster({ conditions: since(60) })).verdict).toBe('blocked');
  expect(upgrade(cluster({ conditions: since(1) })).verdict).toBe('risky');
});

it('tells of Machines that are stuck already, once for each cause, and not of young ones', () => {
  const booted = (name, minutesOld) => managed(plan.machine(name, { state: 'booted', minutesOld }));
  expect(titles(upgrade(cluster(), booted('w-3', 90), booted('w-4', 90)))).toEqual([
    expect.stringMatching(/^warning: Machine .* is stuck already/),
  ]);
  expect(upgrade(cluster(), booted('w-3', 3)).verdict).toBe('clear');
  const deleting = managed(plan.machine('w-3', { deletedMinutesAgo: 90 }));
  expect(upgrade(cluster(), deleting).verdict).toBe('blocked');
});

it('is blocked by a paused Machine', () => {
  expect(titles(upgrade(cluster({ annotations: PAUSED })))).toContain(
    'critical: Machine fleet/w-1 is paused',
  );
});

it('warns of a hook whose owner is down, and notes one whose owner is not to be found', () => {
  const hooked = cluster({ annotations: { [`${HOOK}/backup`]: 'archiver' } });
  const owner = (unreadyFor) => app('archiver', ['w-1'], { unreadyFor });
  expect(titles(upgrade(hooked))).toEqual(['info: Deletion hook backup may not be released']);
  expect(upgrade(hooked, owner(30)).verdict).toBe('risky');
  expect(upgrade(hooked, owner()).problems).toEqual([]);
});

it('does not clear a dump that has workers but not their Machines', () => {
  const objects = cluster()
    .flat(Infinity)
    .filter(({ kind }) => kind !== 'Machine');
  expect(upgrade(objects).verdict).toBe('unknown');
});
