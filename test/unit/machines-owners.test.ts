/** What is stuck with no Machine to show for it. */
import { describe, expect, it } from 'vitest';
import { ref } from '../../sandbox/cluster/index.ts';
import { ago, findingIn, findingsIn, findingsOn, offerIn } from '../support/diagnose.ts';
import {
  around,
  booted,
  liveSnapshotOf,
  managed,
  PAUSED,
  plan,
  whole,
} from '../support/machines.ts';

describe('owners', () => {
  const etcd = (message, minutes) =>
    plan.controlPlane({
      conditions: [plan.condition('EtcdClusterHealthy', 'False', 'NotHealthy', message, minutes)],
    });

  it('a control plane is blocked by a stale member even with no Machine joining', () => {
    const finding = findingIn([
      around,
      etcd('* Etcd member cp-old does not have a corresponding Machine'),
    ]);
    expect(finding.why).toMatch(/stale member cp-old/);
    expect(offerIn(finding, 'remove-etcd-member').refused).toMatch(/no live member list/);
  });

  it('a member that is joining right now is no incident', () => {
    const joining = managed(booted({ controlPlane: true, minutesOld: 4 }));
    expect(
      findingsIn([
        around,
        joining,
        etcd('etcd member 123 (Name not yet assigned) does not have a corresponding machine', 1),
      ]),
    ).toEqual([]);
  });

  it('a health check has stopped at its limit', () => {
    const conditions = [plan.condition('HealthCheckSucceeded', 'False', 'UnhealthyNode')];
    const sick = ['w-1', 'w-2'].map((name) => whole(plan.machine(name, { conditions })));
    const status = {
      conditions: [
        plan.condition('RemediationAllowed', 'False', 'TooManyUnhealthy', 'unhealthy: 2'),
      ],
    };
    const finding = findingIn([
      around,
      sick,
      plan.object('MachineHealthCheck', 'workers', { status }),
    ]);
    expect(finding.why).toMatch(/MachineHealthCheck workers has stopped/);
    expect(finding.stuck).toHaveLength(2);
  });

  it('a MachineSet cannot clone its template', () => {
    const [, set] = plan.workers(2);
    const failed = plan.condition(
      'MachinesCreated',
      'False',
      'InfrastructureTemplateCloningFailed',
      'template "v2" not found',
    );
    set.status = { replicas: 1, conditions: [failed] };
    expect(findingIn([around, set]).why).toMatch(/1 of 2 Machines.*"v2" not found/);
  });
});

describe('a rollout to a template that is missing', () => {
  function deployment(status) {
    const [made] = plan.workers(1);
    made.metadata.generation = 2;
    Object.assign(made.status, status);
    return made;
  }
  const error = (lastSeen, message = 'VSphereMachineTemplate "v2" not found') => ({
    ...ref('v1', 'Event', 'fleet/e'),
    involvedObject: { kind: 'MachineDeployment', namespace: 'fleet', name: 'alpha-md' },
    reason: 'ReconcileError',
    message,
    firstTimestamp: ago(55),
    lastTimestamp: ago(lastSeen),
  });
  const behind = deployment({ observedGeneration: 1 });

  it('is told from an event that keeps coming', () => {
    expect(findingIn([around, behind, error(10)]).why).toMatch(/roll out.*"v2" not found/);
  });

  it('is over once the spec is observed or the error stops, and a conflict is none', () => {
    expect(findingsIn([around, deployment({ observedGeneration: 2 }), error(10)])).toEqual([]);
    expect(findingsIn([around, behind, error(30)])).toEqual([]);
    expect(findingsIn([around, behind, error(1, 'the object has been modified')])).toEqual([]);
  });

  it('is named where the condition gives only its kind, once a rollout needs it', () => {
    const message = 'Scaling up would be blocked because VSphereMachineTemplate does not exist';
    const rolling = (status) =>
      deployment({
        conditions: [
          plan.condition('ScalingUp', 'False', 'NotScalingUp', message),
          plan.condition('RollingOut', status),
        ],
      });
    expect(findingIn([around, rolling('True')]).why).toMatch(/VSphereMachineTemplate alpha-md\.$/);
    expect(findingsIn([around, rolling('False')])).toEqual([]);
  });
});

describe('a control plane whose health is unknown', () => {
  const unknown = (type) => plan.condition(type, 'Unknown', 'InspectionFailed', 'no answer');
  const member = whole(
    plan.machine('cp-1', { controlPlane: true, conditions: [unknown('EtcdMemberHealthy')] }),
  );
  function controlPlane(updatedReplicas, annotations) {
    const made = plan.controlPlane({ replicas: 1, conditions: [unknown('EtcdClusterHealthy')] });
    Object.assign(made.status, { updatedReplicas });
    Object.assign(made.metadata, { annotations });
    return made;
  }

  it('holds up its rollout', () => {
    expect(findingIn([around, member, controlPlane(0)]).why).toMatch(/EtcdMemberHealthy on cp-1/);
  });

  it('is given time after a slow Machine has joined', () => {
    const conditions = [plan.condition('NodeHealthy', 'True', undefined, undefined, 1)];
    const joined = whole(plan.machine('cp-2', { controlPlane: true, conditions }));
    expect(findingsIn([around, member, joined, controlPlane(0)])).toEqual([]);
  });

  it('is silent with nothing to roll, while paused, and before its first Machine', () => {
    expect(findingsIn([around, member, controlPlane(1)])).toEqual([]);
    expect(findingsIn([around, member, controlPlane(0, PAUSED)])).toEqual([]);
    expect(findingsIn([around, controlPlane(0)])).toEqual([]);
  });
});

it('blames only a health check that selects the Machine', () => {
  const conditions = [plan.condition('HealthCheckSucceeded', 'False', 'UnhealthyNode')];
  const others = plan.object('MachineHealthCheck', 'gpu', {
    spec: { selector: { matchLabels: { pool: 'gpu' } } },
    status: { conditions: [plan.condition('RemediationAllowed', 'False', 'TooManyUnhealthy')] },
  });
  expect(findingIn([around, whole(plan.machine('w-1', { conditions })), others]).cause).toBe(
    'machine-has-no-remediation',
  );
});

it("tells of a running Cluster's topology that fails, and not of one that upgrades", () => {
  function cluster(reason, message) {
    const made = plan.cluster();
    made.status.conditions = [plan.condition('TopologyReconciled', 'False', reason, message)];
    return [made, whole(plan.machine('w-1'))];
  }
  expect(findingIn(cluster('TopologyReconcileFailed', 'no variable x')).why).toMatch(
    /no variable x/,
  );
  expect(findingsIn(cluster('ReconcileFailed', 'the object has been modified'))).toEqual([]);
  expect(findingsIn(cluster('LifecycleHookBlocking', 'backup failed, retrying'))).toEqual([]);
});

describe('a MachinePool', () => {
  function pool(reason, message, metadata) {
    const conditions = [plan.condition('ASGReady', 'False', reason, message)];
    const group = plan.object('AWSMachinePool', 'mp', { metadata, status: { conditions } });
    const infrastructureRef = { apiVersion: group.apiVersion, kind: group.kind, name: 'mp' };
    const made = plan.object('MachinePool', 'mp', {
      apiVersion: plan.apiVersionOf('Machine'),
      metadata,
      spec: { template: { spec: { infrastructureRef } } },
      status: { conditions: [plan.condition('InfrastructureReady', 'False', reason)] },
    });
    return [made, group];
  }

  it("is followed to its provider's error, and left to roll for as long as it takes", () => {
    expect(findingIn([around, pool('ASGProvisionFailed', 'no profile')]).why).toMatch(
      /AWSMachinePool mp: ASGProvisionFailed: no profile/,
    );
    expect(findingsIn([around, pool('Updating')])).toEqual([]);
  });

  it('holds up the deletion of its Cluster', () => {
    const deleted = { deletionTimestamp: ago(90), finalizers: ['cluster.cluster.x-k8s.io'] };
    const cluster = plan.cluster();
    Object.assign(cluster.metadata, deleted);
    expect(findingIn([cluster, pool('DeletionFailed', 'in use', deleted)]).why).toMatch(
      /deleting AWSMachinePool mp.*in use/,
    );
  });
});

describe('a paused Cluster', () => {
  function scaled(status) {
    const [deployment] = plan.workers(3);
    return [plan.cluster({ paused: true }), { ...deployment, status }];
  }
  const pausedFor = (minutes) => ({
    replicas: 1,
    conditions: [plan.condition('Paused', 'True', 'Paused', undefined, minutes)],
  });

  it('is blamed for workers that are not made', () => {
    expect(findingIn(scaled(pausedFor(90))).why).toMatch(/Cluster alpha is paused/);
    expect(findingIn(scaled({ replicas: 1 })).cause).toBe('reconciliation-paused');
  });

  it('is silent at full strength, after a move, and while the pause may be short', () => {
    for (const status of [{ replicas: 3 }, {}, pausedFor(5)])
      expect(findingsIn(scaled(status))).toEqual([]);
    expect(findingsOn(liveSnapshotOf(scaled({ replicas: 1 })))).toEqual([]);
  });
});

it('names the lifecycle hook that holds up the deletion of a Cluster', () => {
  const cluster = plan.cluster();
  const message = 'hook "BeforeClusterDelete" is blocking';
  Object.assign(cluster.metadata, {
    deletionTimestamp: ago(90),
    finalizers: ['cluster.cluster.x-k8s.io'],
  });
  cluster.status.conditions = [
    plan.condition('TopologyReconciled', 'False', 'LifecycleHookBlocking', message),
  ];
  expect(findingIn([cluster]).why).toContain(message);
});
