import { describe, expect, it } from 'vitest';
import { ref } from '../../sandbox/cluster/index.ts';
import { ago, findingIn, findingsIn, offerIn } from '../support/diagnose.ts';
import { around, booted, managed, none, plan, whole } from '../support/machines.ts';

function waitingVm(reason, message, options = {}, name = 'w-1') {
  const parts = plan.machine(name, { state: 'new', ...options });
  parts.vm.status.conditions = [plan.condition('VMProvisioned', 'False', reason, message)];
  return managed(parts);
}

describe('a Machine without a VM', () => {
  it.each([
    ['CloningFailed', "template 'ubuntu' not found", /CloningFailed: template 'ubuntu' not found/],
    ['WaitingForIPAllocation', undefined, /DHCP/],
    ['WaitingForStaticIPAllocation', undefined, /no static IP/],
    ['Cloning', undefined, /no error, only Cloning/],
  ])('is explained by %s', (reason, message, why) => {
    expect(findingIn([around, waitingVm(reason, message)]).why).toMatch(why);
  });

  it('is one incident with all the others that vCenter holds up', () => {
    const machines = ['w-1', 'w-2', 'w-3'].map((name) =>
      waitingVm('VCenterUnreachable', 'login failed', {}, name),
    );
    expect(findingIn([around, machines]).title).toBe('3 Machines are stuck provisioning');
  });

  it('is followed into any provider, and to its events', () => {
    const { machine } = plan.machine('w-1', { state: 'new' });
    const infra = plan.object('AWSMachine', 'w-1');
    machine.spec.infrastructureRef = {
      apiVersion: infra.apiVersion,
      kind: infra.kind,
      name: 'w-1',
    };
    const event = {
      ...ref('v1', 'Event', 'fleet/e'),
      involvedObject: { kind: infra.kind, namespace: 'fleet', name: 'w-1' },
      type: 'Warning',
      message: 'VcpuLimitExceeded',
    };
    expect(findingIn([around, machine, infra, event]).why).toMatch(
      /AWSMachine w-1: VcpuLimitExceeded/,
    );
  });

  it('names the bootstrap error', () => {
    const parts = plan.machine('w-1', { state: 'new' });
    delete parts.machine.spec.bootstrap.dataSecretName;
    parts.config.status = {
      conditions: [
        plan.condition(
          'DataSecretAvailable',
          'False',
          'DataSecretGenerationFailed',
          'secret not found: fleet/creds',
        ),
      ],
    };
    expect(findingIn([around, managed(parts)]).why).toMatch(/no bootstrap data.*fleet\/creds/);
  });

  it('is one incident with the first control-plane Machine, for which it waits', () => {
    const worker = plan.machine('w-1', { state: 'new' });
    delete worker.machine.spec.bootstrap.dataSecretName;
    const finding = findingIn([
      plan.cluster(),
      managed(worker),
      managed(booted({ controlPlane: true }, 'cp-1')),
    ]);
    expect(finding.why).toMatch(/first control-plane node did not come up/);
    expect(finding.stuck).toHaveLength(2);
  });

  it('names the leaked claims of a full pool, and blames no pool that counts nothing', () => {
    const pool = plan.pool(['192.0.2.20', '192.0.2.21'], 2);
    const claims = [plan.claim('w-ok', 'a'), plan.claim('w-gone', 'b'), plan.claim('w-1')];
    const objects = [around, waitingVm('WaitingForIPAddress'), claims];
    const finding = findingIn([objects, pool]);
    expect(finding.why).toMatch(/2 of 2 addresses.*no VM uses: w-gone-0-0\.$/);
    expect(offerIn(finding, 'replace-machine').refused).toMatch(/still exhausted/);
    expect(findingIn([objects, { ...pool, status: {} }]).cause).toBe('address-not-allocated');
  });

  it('is left alone while it is young, or while a slow clone shows no error', () => {
    expect(findingsIn([around, waitingVm('CloningFailed', 'busy', { minutesOld: 5 })])).toEqual([]);
    expect(findingsIn([around, waitingVm('Cloning', undefined, { minutesOld: 30 })])).toEqual([]);
  });
});

describe('a VM that does not join', () => {
  it('has a Node without a providerID, or with another one', () => {
    const node = (providerID) => ({ ...ref('v1', 'Node', 'w-1'), spec: { providerID } });
    expect(findingIn([around, managed(booted()), node()]).cause).toBe('provider-id-missing');
    expect(findingIn([around, managed(booted()), node('vsphere://old')]).cause).toBe(
      'provider-id-differs',
    );
  });

  it('may only lack its providerID, where Nodes cannot be read', () => {
    const all = [around, managed(booted())].flat(Infinity);
    const withoutNodes = all.filter(({ kind }) => kind !== 'Node');
    const sibling = all.find(({ status }) => status?.nodeRef);
    const itsNode = {
      ...ref('v1', 'Node', sibling.status.nodeRef.name),
      spec: { providerID: sibling.spec.providerID },
    };

    expect(findingIn(withoutNodes).why).toContain('cloud controller manager');
    expect(findingIn([withoutNodes, itsNode]).why).not.toContain('cloud controller manager');
  });

  it("has another node's address, or the API endpoint's", () => {
    expect(findingIn([around, managed(booted({ address: '192.0.2.20' }))]).why).toMatch(
      /192.0.2.20 is also that of Machine w-ok/,
    );
    expect(findingIn([around, managed(booted({ address: '192.0.2.10' }))]).why).toMatch(
      /API endpoint/,
    );
  });

  it('is not blamed on an address that another cluster uses', () => {
    const { machine: other } = plan.machine('b-1', { address: '192.0.2.77' });
    other.spec.clusterName = 'beta';
    const { cause, steps } = findingIn([around, other, managed(booted({ address: '192.0.2.77' }))]);
    expect(cause).toBe('node-never-joined');
    expect(steps[0]).toMatchObject({
      result: 'failed',
      evidence: '192.0.2.77 is also on Machine b-1',
    });
  });

  it('is noticed though a health check keeps replacing it', () => {
    const marks = [45, 30, 15].map((minutes) => ({
      ...ref('v1', 'Event', `fleet/e${minutes}`),
      involvedObject: { kind: 'Machine', namespace: 'fleet', name: `alpha-md-${minutes}` },
      reason: 'MachineMarkedUnhealthy',
      lastTimestamp: ago(minutes),
    }));
    const young = managed(booted({ minutesOld: 8 }));
    expect(findingIn([around, young, marks]).cause).toBe('node-never-joined');
    expect(findingsIn([around, young, marks.slice(1)])).toEqual([]);
  });
});

describe('rarer causes', () => {
  const failed = (type, reason, message, minutes) =>
    plan.condition(type, 'False', reason, message, minutes);
  const fresh = () => plan.machine('w-1', { state: 'new' });
  const edited = (object, status) => ({ ...object, status: { ...object.status, ...status } });
  const claimed = [waitingVm('WaitingForIPAddress'), plan.claim('w-1')];
  const newCluster = edited(plan.cluster(), { phase: 'Provisioning', infrastructureReady: false });
  const unbootstrapped = fresh().machine;
  delete unbootstrapped.spec.bootstrap.dataSecretName;
  const sick = (...more) =>
    whole(
      plan.machine('cp-1', {
        controlPlane: true,
        conditions: [failed('HealthCheckSucceeded', 'UnhealthyNode'), ...more],
      }),
    );
  const deletedCluster = plan.cluster();
  Object.assign(deletedCluster.metadata, {
    deletionTimestamp: ago(95),
    finalizers: ['cluster.cluster.x-k8s.io'],
  });
  const vSphereCluster = plan.object('VSphereCluster', 'alpha', {
    status: {
      conditions: [failed('VCenterAvailable', 'VCenterUnreachable', 'incorrect user name')],
    },
  });

  it.each([
    [
      /given up on its VSphereMachine: no such datastore/,
      [around, edited(fresh().machine, { failureMessage: 'no such datastore' }), fresh().infra],
    ],
    [/VSphereMachine w-1, which does not exist/, [around, fresh().machine]],
    [/KubeadmConfig w-1, which does not exist/, [around, unbootstrapped]],
    [
      /alpha-nodes is exhausted/,
      [plan.cluster(), fresh().machine, plan.claim('w-1'), plan.pool(['192.0.2.20'], 1)],
    ],
    [
      /InClusterIPPool alpha-nodes, which does not exist/,
      [around, claimed, none('InClusterIPPool')],
    ],
    [/though it has 1 free/, [around, claimed, plan.pool(['192.0.2.20'], 0)]],
    [/no open IPAddressClaim/, [around, waitingVm('WaitingForIPAddress')]],
    [
      /own infrastructure is ready.*vCenter.*incorrect user name/,
      [newCluster, vSphereCluster, managed(fresh())],
    ],
    [/Cluster API has not linked it/, [around, whole(booted())]],
    [
      /cannot reach the workload cluster's API server at 192.0.2.10/,
      [
        edited(plan.cluster(), { conditions: [failed('RemoteConnectionProbe', 'ProbeFailed')] }),
        managed(booted()),
      ],
    ],
    [
      /still NotReady.*cni plugin not initialized/,
      [
        managed(
          plan.machine('w-1', {
            minutesOld: 62,
            conditions: [
              failed('NodeHealthy', 'NodeNotHealthy', '* Node.Ready: cni plugin not initialized'),
            ],
          }),
        ),
      ],
    ],
    [
      /has not replaced it: this could lose quorum/,
      [around, sick(failed('OwnerRemediated', 'WaitingForRemediation', 'this could lose quorum'))],
    ],
    [/nothing has asked for it to be replaced/, [around, sick()]],
    [
      /etcd cluster of alpha is unhealthy: alarms: NOSPACE/,
      [
        around,
        plan.controlPlane({
          conditions: [failed('EtcdClusterHealthy', 'NotHealthy', 'alarms: NOSPACE')],
        }),
      ],
    ],
    [
      /added but never started/,
      [
        around,
        plan.controlPlane({
          conditions: [
            failed(
              'EtcdClusterHealthy',
              'NotHealthy',
              'etcd member 12 (Name not yet assigned) does not have a corresponding machine',
            ),
          ],
        }),
      ],
    ],
    [
      /APIServerPodHealthy on cp-1 \(PodFailed: CrashLoopBackOff\)/,
      [
        around,
        edited(
          plan.controlPlane({ conditions: [failed('ControlPlaneComponentsHealthy', 'Unhealthy')] }),
          { updatedReplicas: 1 },
        ),
        whole(
          plan.machine('cp-1', {
            controlPlane: true,
            conditions: [failed('APIServerPodHealthy', 'PodFailed', 'CrashLoopBackOff')],
          }),
        ),
      ],
    ],
    [
      /preflight checks hold back.*version skew/,
      [
        around,
        edited(plan.workers(2)[1], {
          replicas: 1,
          conditions: [failed('MachinesCreated', 'PreflightCheckFailed', 'version skew', 180)],
        }),
      ],
    ],
    [/Cluster alpha keeps its finalizer/, [deletedCluster]],
    [
      /not finished deleting VSphereCluster alpha.*DependencyViolation/,
      [
        deletedCluster,
        plan.object('VSphereCluster', 'alpha', {
          metadata: { deletionTimestamp: ago(90), finalizers: ['x'] },
          status: { conditions: [failed('Ready', 'DeletionFailed', 'DependencyViolation')] },
        }),
      ],
    ],
  ])('%s', (why, objects) => {
    expect(findingIn(objects).why).toMatch(why);
  });

  it('are not seen in a VM that has only just booted, or a Node that was Ready once', () => {
    const ready = plan.condition('InfrastructureReady', 'True', undefined, undefined, 2);
    const lapsed = failed('NodeHealthy', 'NodeConditionsFailed', 'Node condition Ready is False.');
    expect(
      findingsIn([
        around,
        managed(booted({ conditions: [ready] })),
        whole(plan.machine('w-2', { conditions: [lapsed] })),
      ]),
    ).toEqual([]);
  });
});
