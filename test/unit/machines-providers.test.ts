/** What providers other than vSphere say, and where they say it. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pod, ref } from '../../sandbox/cluster/index.ts';
import { gistOf } from '../../src/diagnosis/machines/gist.ts';
import { ago, findingIn, findingsIn, loadCase, offerIn } from '../support/diagnose.ts';
import { around, HOOK, managed, none, PAUSED, plan, silence, whole } from '../support/machines.ts';

const failing = (reason, message) => ({
  conditions: [plan.condition('Ready', 'False', reason, message)],
});

function machineOn(kind, fields, options = {}) {
  const { machine } = plan.machine('w-1', { state: 'new', ...options });
  const infra = plan.object(kind, 'w-1', fields, ['Machine', 'w-1']);
  machine.spec.infrastructureRef = { apiVersion: infra.apiVersion, kind, name: 'w-1' };
  return [machine, infra];
}

describe('a long error', () => {
  it("is told by the cloud's own answer", () => {
    const answer = { error: { code: 'OperationNotAllowed', message: 'Cores quota exceeded' } };
    const message = `PUT https://example.com/${'x'.repeat(400)}\n${JSON.stringify(answer, null, 2)}`;
    const objects = machineOn('AzureMachine', { status: failing('Failed', message) });
    expect(findingIn([around, objects]).why).toMatch(/OperationNotAllowed: Cores quota exceeded/);
  });

  it("is told without AWS's request ID", () => {
    const message = `failed to run instance: https response error StatusCode: 500, RequestID: 7d1c, api error NoCapacity: ${'none '.repeat(55)}`;
    expect(gistOf(message)).toMatch(/^NoCapacity: none/);
  });

  it('keeps its innermost cause, and no credential, however it is wrapped', () => {
    const wrappers = fc.array(fc.stringMatching(/^failed to [a-z ]{30,60}$/), { minLength: 8 });
    const property = fc.property(wrappers, (outer) => {
      const gist = gistOf([...outer, 'error with password', 'hunter2 no capacity'].join(': '));
      expect(gist).toMatch(/^.{0,289}no capacity$/);
      expect(gist).not.toContain('hunter2');
    });
    fc.assert(property, { seed: 5, numRuns: 50 });
  });
});

describe("the object behind a provider's machine", () => {
  const metal3 = (minutesOld) =>
    machineOn(
      'Metal3Machine',
      {
        metadata: { annotations: { 'metal3.io/BareMetalHost': 'fleet/rack-4' } },
        status: failing('SettingProviderIDOnNodeFailed', 'error retrieving node, requeuing'),
      },
      { minutesOld },
    );
  const host = (status) => ({
    ...ref('metal3.io/v1alpha1', 'BareMetalHost', 'fleet/rack-4'),
    status,
  });

  it('is a bare-metal host in error', () => {
    const status = { errorType: 'provisioning error', errorMessage: 'checksum mismatch' };
    expect(findingIn([around, metal3(25), host(status)]).why).toMatch(/rack-4 .*checksum mismatch/);
  });

  it('is given time while the host installs', () => {
    expect(findingsIn([around, metal3(25), host({ errorMessage: '' })])).toEqual([]);
  });

  it('is an OpenStack server', () => {
    const server = plan.object('OpenStackServer', 'w-1', { status: failing('Failed', 'no image') });
    expect(findingIn([around, machineOn('OpenStackMachine'), server]).why).toMatch(/no image/);
  });

  it("is a Supervisor's VirtualMachine", () => {
    const [machine, infra] = machineOn('VSphereMachine');
    infra.apiVersion = machine.spec.infrastructureRef.apiVersion = `vmware.${infra.apiVersion}`;
    const vm = {
      ...ref('vmoperator.vmware.com/v1alpha2', 'VirtualMachine', 'fleet/w-1'),
      status: failing('NotFound', 'class huge not found'),
    };
    expect(findingIn([around, machine, infra, vm]).why).toMatch(/class huge not found/);
  });
});

describe('a deletion', () => {
  const at = (type) => [plan.condition(type, 'False', 'Waiting')];
  const deleting = (options) => plan.machine('w-1', { deletedMinutesAgo: 90, ...options });

  it('names the Cluster that is gone', () => {
    expect(findingIn([none('Cluster'), managed(deleting())]).why).toMatch(/alpha, which no longer/);
  });

  it("names the provider's cluster object that went first", () => {
    const { machine, infra } = deleting();
    infra.metadata.deletionTimestamp = ago(80);
    const { why } = findingIn([plan.cluster(), none('VSphereCluster'), machine, infra]);
    expect(why).toMatch(/needs VSphereCluster alpha, which is already gone/);
  });

  it('takes the pod from an event where the condition names none', () => {
    const event = {
      ...ref('v1', 'Event', 'fleet/drain'),
      involvedObject: { kind: 'Machine', namespace: 'fleet', name: 'w-1' },
      reason: 'FailedDrainNode',
      message: 'error when evicting pods/"db-0"',
    };
    const { machine } = deleting({ conditions: at('DrainingSucceeded') });
    expect(findingIn([machine, event]).why).toMatch(/db-0/);
  });

  it('says that a drain leaves the DaemonSet pod which holds a volume', () => {
    const parts = deleting({ conditions: at('VolumeDetachSucceeded') });
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const agent = pod('shop/agent', { spec: { nodeName: 'w-1', volumes } });
    agent.metadata.ownerReferences = [
      { apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'agent', controller: true },
    ];
    const attachment = {
      ...ref('storage.k8s.io/v1', 'VolumeAttachment', 'csi-1'),
      spec: { attacher: 'csi', nodeName: 'w-1', source: { persistentVolumeName: 'pv-1' } },
      status: { attached: true },
    };
    agent.status = { phase: 'Running' };
    expect(findingIn([whole(parts), agent, attachment]).why).toMatch(/DaemonSet pods.* agent/);
  });

  it('does not skip a drain while attachments cannot be read', () => {
    const parts = deleting({ conditions: at('DrainingSucceeded') });
    silence(parts.node, ago(100));
    const finding = findingIn([whole(parts), none('Pod')]);
    expect(offerIn(finding, 'skip-drain').refused).toMatch(/cannot be read/);
  });

  it('keeps a hook that a control-plane provider owns', () => {
    const parts = deleting({
      controlPlane: true,
      conditions: at('PreTerminateDeleteHookSucceeded'),
      annotations: { [`${HOOK}/leave`]: 'TalosControlPlane' },
    });
    expect(offerIn(findingIn([whole(parts), none('Pod')]), 'release-hook').refused).toMatch(/etcd/);
  });
});

describe('provisioning', () => {
  it('resumes the pool that is paused, and not its claim', () => {
    const pool = plan.pool(['192.0.2.1'], 0);
    pool.metadata.annotations = PAUSED;
    const waiting = managed(plan.machine('w-1', { state: 'new' }));
    const finding = findingIn([around, waiting, pool, plan.claim('w-1')]);
    expect(offerIn(finding, 'resume').title).toBe('Resume InClusterIPPool alpha-nodes');
  });

  it('counts from the bootstrap data', () => {
    const conditions = [plan.condition('BootstrapReady', 'True', undefined, undefined, 2)];
    const status = failing('WaitingForIPAllocation');
    expect(findingsIn([around, machineOn('VSphereMachine', { status }, { conditions })])).toEqual(
      [],
    );
  });

  it('does not replace a Machine whose VM has joined unlinked', () => {
    const objects = machineOn('DockerMachine', { status: failing('Failed', 'cannot patch Node') });
    const finding = findingIn([around, objects, ref('v1', 'Node', 'w-1')]);
    expect(offerIn(finding, 'replace-machine').refused).toMatch(/has joined as Node w-1/);
  });

  it('is not read into an export that has no status', () => {
    expect(findingsIn([{ ...plan.machine('w-1').machine, status: undefined }])).toEqual([]);
  });

  it("tells the alarm of a Machine's etcd member", () => {
    const fault = (type, message) => [plan.condition(type, 'False', 'Unhealthy', message)];
    const conditions = fault('EtcdMemberHealthy', 'Etcd member reports alarms: NOSPACE');
    const objects = [
      plan.controlPlane({ conditions: fault('EtcdClusterHealthy', 'member errors: cp-1') }),
      whole(plan.machine('cp-1', { controlPlane: true, conditions })),
    ];
    expect(findingIn(objects).why).toMatch(/on cp-1, .*NOSPACE/);
  });
});

describe('a partial dump', () => {
  it.each([
    ['recorded-capi113-drain-pdb', 'PodDisruptionBudget', /disruption budget web-pdb needs 2/],
    ['recorded-capi16-ip-pool', 'IPAddressClaim', /no free address: node-addresses/],
    ['reported-machine-paused', 'AWSMachine', /AWSMachine itself could not be read/],
  ])('of %s says what it can without any %s', (name, dropped, why) => {
    const { objects, now } = loadCase(name);
    const rest = objects.filter(({ kind }) => kind !== dropped);
    expect(findingIn(rest, { now }).why).toMatch(why);
  });

  it("gives the provider its time, though the provider's objects are not there", () => {
    const conditions = [
      plan.condition('PreTerminateDeleteHookSucceeded', 'True', undefined, undefined, 1),
    ];
    const { machine } = plan.machine('w-1', { deletedMinutesAgo: 90, conditions });
    expect(findingsIn([machine])).toEqual([]);
  });
});

describe("an error on the cluster's own infrastructure", () => {
  const shared = plan.object('HetznerCluster', 'alpha', {
    status: failing('SecretUnreachable', 'could not find secret hetzner'),
  });
  const { apiVersion, kind } = shared;
  const cluster = plan.cluster({ infrastructureRef: { apiVersion, kind, name: 'alpha' } });

  it('explains a VM of which the provider says nothing', () => {
    const { why } = findingIn([cluster, shared, machineOn('HCloudMachine', {})]);
    expect(why).toMatch(/HetznerCluster alpha.*could not find secret hetzner/);
  });

  it('is not blamed while the VM is being made', () => {
    const objects = machineOn('HCloudMachine', { status: failing('Cloning') });
    expect(findingIn([cluster, shared, objects]).cause).toBe('provider-still-working');
  });
});

it("quotes Rancher's agent on a VM that has not joined", () => {
  const { machine } = plan.machine('w-1', { state: 'booted' });
  const message = 'waiting for probes: calico';
  machine.status.conditions.push(plan.condition('Reconciled', 'Unknown', 'Waiting', message));

  expect(findingIn([machine]).why).toContain(message);
});

it("quotes the controller's error on a Machine that has not joined", () => {
  const { machine } = plan.machine('w-1', { state: 'booted' });
  const message = 'x509: certificate has expired';
  machine.status.conditions.push(
    plan.condition('NodeHealthy', 'Unknown', 'NodeInspectionFailed', message),
  );

  expect(findingIn([machine]).why).toContain(message);
});

describe('with no Machine to show for it', () => {
  it('tells why a new Cluster has no control plane, and is silent while it is being made', () => {
    const reporting = (reason, message) => {
      const cluster = plan.cluster();
      cluster.status.conditions = [
        plan.condition('ControlPlaneReady', 'False', reason, message, 60),
      ];
      return [cluster];
    };

    expect(findingIn(reporting('ReconcileFailed', 'two zones needed')).why).toContain('two zones');
    expect(findingsIn(reporting('Creating'))).toEqual([]);
  });

  it("reports a provider's object that has outlived its Machine, after a while", () => {
    const leftFor = (minutes) => {
      const [, infra] = machineOn('AWSMachine', { status: failing('DeletingFailed', 'denied') });
      Object.assign(infra.metadata, {
        deletionTimestamp: ago(minutes),
        finalizers: ['awsmachine'],
      });
      return [infra];
    };

    expect(findingIn(leftFor(60)).why).toMatch(/AWSMachine w-1.*denied/);
    expect(findingsIn(leftFor(10))).toEqual([]);
  });
});
