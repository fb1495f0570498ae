/** One root cause is one incident, also where a Machine meets the drains and deletions families. */
import { expect, it } from 'vitest';
import { pod, ref } from '../../sandbox/cluster/index.ts';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { blueprintAt, HOOK, silence, whole } from '../support/machines.ts';

const plan = blueprintAt();
const at = (type, minutes = 60) => plan.condition(type, 'False', 'Waiting', undefined, minutes);
const podOn = (nodeName, metadata = {}) => {
  const made = pod(`shop/db-${nodeName}`, { spec: { nodeName } });
  return {
    ...made,
    metadata: { ...made.metadata, labels: { app: 'db' }, ...metadata },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  };
};

it('does not blame a budget once the drain has timed out', () => {
  const budget = {
    ...ref('policy/v1', 'PodDisruptionBudget', 'shop/db'),
    spec: { maxUnavailable: 0, selector: { matchLabels: { app: 'db' } } },
    status: { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 },
  };
  const hookedFor = (minutes) => {
    const parts = plan.machine('w-1', {
      deletedMinutesAgo: 90,
      conditions: [at('DrainingSucceeded', 90), at('PreTerminateDeleteHookSucceeded', minutes)],
      annotations: { [`${HOOK}/backup`]: 'velero' },
    });
    parts.node.spec.unschedulable = true;
    return [whole(parts), podOn('w-1'), budget];
  };
  expect(findingsIn(hookedFor(1))).toEqual([]);
  expect(findingIn(hookedFor(60)).cause).toBe('deletion-hook-held');
});

it('tells a host patch once when the Nodes are in the same dump', () => {
  const stranded = ['w-1', 'w-2'].map((name) => {
    const parts = plan.machine(name, {
      deletedMinutesAgo: 90,
      conditions: [at('VolumeDetachSucceeded')],
    });
    silence(parts.node, ago(100)).status.volumesAttached = [{ name: `csi^${name}` }];
    return [whole(parts), podOn(name, { deletionTimestamp: ago(80) })];
  });
  expect(findingIn(stranded).title).toBe('2 Machines are stuck in Deleting');
});
