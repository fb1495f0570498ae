import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { condition, cordoned, node, singleton } from '../support/drains.ts';

const SET = [
  {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineSet',
    name: 'workers',
    controller: true,
  },
];
const machine = (status, metadata = {}, spec = {}) => ({
  apiVersion: 'machine.openshift.io/v1beta1',
  kind: 'Machine',
  metadata: {
    name: 'm',
    namespace: 'api',
    creationTimestamp: ago(200),
    ownerReferences: SET,
    ...metadata,
  },
  spec,
  status,
});
const deleting = (conditions, spec = {}) =>
  machine({ nodeRef: { name: 'a' }, conditions }, { deletionTimestamp: ago(120) }, spec);
const HOOKED = {
  lifecycleHooks: { preDrain: [{ name: 'EtcdQuorumOperator', owner: 'clusteroperator/etcd' }] },
};
const refused = condition('MachineCreation', 'False', 100, {
  message: 'InsufficientInstanceCapacity',
});

describe("OpenShift's Machines", () => {
  it.each([
    ['hook EtcdQuorumOperator, which its owner clusteroperator/etcd', deleting([], HOOKED)],
    [
      'cannot evict web-0',
      deleting([condition('Drained', 'False', 100, { message: 'cannot evict web-0' })]),
    ],
    ['waits for its instance to be deleted', deleting([condition('Drained', 'True', 100)])],
    ['no such image', machine({ phase: 'Failed', errorMessage: 'no such image' })],
    [
      'InsufficientInstanceCapacity',
      machine({ phase: 'Provisioning', providerStatus: { conditions: [refused] } }),
    ],
    ['has not joined', machine({ phase: 'Provisioned' })],
  ])('says "%s"', (words, object) => {
    expect(findingIn([object]).why).toContain(words);
  });

  it('is one incident with its blocked drain', () => {
    const draining = cordoned('a', { annotations: { 'machine.openshift.io/machine': 'api/m' } });
    const { stuck, why } = findingIn([deleting([]), draining, node('b'), singleton()]);

    expect(stuck).toContain('Machine/api/m');
    expect(why).toContain('PodDisruptionBudget');
  });

  it.each([
    [
      'a hook on a running Machine',
      machine({ phase: 'Running', nodeRef: { name: 'a' } }, {}, HOOKED),
    ],
    ['a new Machine', machine({ phase: 'Provisioned' }, { creationTimestamp: ago(30) })],
    ["an installer's placeholder", machine({ phase: 'Failed' }, { ownerReferences: [] })],
    ['a drain that has just ended', deleting([condition('Drained', 'True', 2)])],
  ])('is silent on %s', (_, object) => {
    expect(findingsIn([object])).toEqual([]);
  });
});
