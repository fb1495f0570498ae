/** What holds a deleting Machine from outside its own objects. */
import { describe, expect, it } from 'vitest';
import { pod } from '../../sandbox/cluster/index.ts';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { around, managed, PAUSED, plan } from '../support/machines.ts';

const PROVIDER = 'vspherevm.infrastructure.cluster.x-k8s.io';

function deleted(object, ...finalizers) {
  Object.assign(object.metadata, { deletionTimestamp: ago(90), finalizers });
  return object;
}

function tearingDown(...vmFinalizers) {
  const conditions = [plan.condition('InfrastructureReady', 'False', 'Deleting')];
  const parts = plan.machine('w-1', { deletedMinutesAgo: 90, conditions });
  deleted(parts.infra, 'vspheremachine.infrastructure.cluster.x-k8s.io');
  deleted(parts.vm, ...vmFinalizers);
  return parts;
}

describe('an address claim that is deleting', () => {
  const claim = (finalizer) => deleted(plan.claim('w-1', 'a'), finalizer);
  const unreleased = [
    managed(tearingDown('foregroundDeletion')),
    claim('ipam.cluster.x-k8s.io/ReleaseAddress'),
  ];

  it('holds its VM, and is followed to a paused pool', () => {
    expect(findingIn([around, unreleased]).why).toMatch(/IPAddressClaim w-1-0-0.*ReleaseAddress/);
    const pool = plan.pool(['192.0.2.20'], 1);
    pool.metadata.annotations = PAUSED;
    expect(findingIn([around, unreleased, pool]).why).toMatch(/alpha-nodes is paused/);
  });

  it('is not blamed while it waits for the VM to be destroyed', () => {
    const vm = managed(tearingDown(PROVIDER, 'foregroundDeletion'));
    expect(findingIn([around, vm, claim(`${PROVIDER}/ip-claim-protection`)]).cause).toBe(
      'provider-cannot-delete',
    );
  });
});

it("knows a provider's controller by its name, and no other provider's", () => {
  const causeWith = (name) => {
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' }] };
    const down = { ...pod(`providers/${name}`, { spec: { nodeName: 'w-ok' } }), status };
    return findingIn([around, managed(tearingDown(PROVIDER)), down]).why;
  };
  expect(causeWith('capv-controller-manager-7d9-x')).toMatch(/capv-controller.* is not running/);
  expect(causeWith('capa-controller-manager-7d9-x')).not.toMatch(/is not running/);
});

it('reads the VSphereVM in a dump that has no VSphereMachines', () => {
  const { machine, vm } = tearingDown(PROVIDER);
  vm.status.conditions = [plan.condition('VCenterAvailable', 'False', 'VCenterUnreachable')];
  expect(findingIn([plan.cluster(), machine, vm]).cause).toBe('vcenter-unreachable');
});

describe('a drain that only its report shows', () => {
  function draining(minutes, ...lines) {
    const message = ['Drain not completed yet:', ...lines].join('\n* ');
    const conditions = [plan.condition('DrainingSucceeded', 'False', 'Draining', message, minutes)];
    return [
      plan.cluster(),
      managed(plan.machine('w-1', { deletedMinutesAgo: minutes, conditions })),
    ];
  }

  it('gives pods that are marked wait-completed an hour', () => {
    const waits = 'Pod ci/build: waiting for completion';
    expect(findingsIn(draining(40, waits))).toEqual([]);
    expect(findingIn(draining(70, waits)).cause).toBe('completion-reported');
    expect(findingIn(draining(40, waits, 'Pod db/pg: cannot evict')).cause).toBe('drain-reported');
  });

  it('gives Terminating pods an hour, unless their node is down', () => {
    const stops = 'Pod ci/build: deletionTimestamp set, but still not removed from the Node';
    expect(findingsIn(draining(40, stops))).toEqual([]);
    expect(findingIn(draining(70, stops)).cause).toBe('termination-reported');
    expect(findingIn(draining(40, stops, 'Pod db/pg: cannot evict')).cause).toBe('drain-reported');

    const onDeadNode = draining(40, stops);
    const machine = onDeadNode.flat(Infinity).find(({ kind }) => kind === 'Machine');
    machine.status.conditions.push(
      plan.condition('NodeHealthy', 'Unknown', 'NodeConditionsFailed'),
    );
    expect(findingIn(onDeadNode).why).toContain('unreachable');
  });
});
