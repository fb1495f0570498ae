import { describe, expect, it } from 'vitest';
import { deployment, pod, ref } from '../../sandbox/cluster/index.ts';
import { ago, findingIn, findingsIn, loadCase, offerIn } from '../support/diagnose.ts';
import { app, budget } from '../support/drains.ts';
import { blueprintAt, HOOK, managed, none, PAUSED, silence, whole } from '../support/machines.ts';

const plan = blueprintAt();
const at = (type, minutes = 60) => [plan.condition(type, 'False', 'Waiting', undefined, minutes)];
const DRAIN = at('DrainingSucceeded');
const DETACH = at('VolumeDetachSucceeded');
const TERMINATE = at('PreTerminateDeleteHookSucceeded');
const deleting = (options = {}, name = 'w-1') =>
  plan.machine(name, { deletedMinutesAgo: 90, address: '192.0.2.21', ...options });
const around = [plan.cluster(), whole(plan.machine('w-ok')), none('Pod', 'VolumeAttachment')];
const refusal = (objects, id) => offerIn(findingIn(objects), id).refused;
const attachment = {
  ...ref('storage.k8s.io/v1', 'VolumeAttachment', 'csi-1'),
  spec: { attacher: 'csi', nodeName: 'w-1', source: { persistentVolumeName: 'pv-1' } },
  status: { attached: true },
};
const podOn = (path, status = {}) => ({
  ...pod(path, { spec: { nodeName: 'w-1' } }),
  status: { phase: 'Running', ...status },
});
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };
const dead = (parts) => ({ ...parts, node: silence(parts.node, ago(100)) });

describe("the article's Machine", () => {
  const { objects, now } = loadCase('recorded-capi16-volume-detach');

  it('is told from the Machine to its dead node, with the taint as the only fix', () => {
    const { title, why, steps, warnings, remedies } = findingIn(objects, { now });
    expect(title).toMatch(/^Machine .* is stuck in Deleting/);
    expect(why).toMatch(/has drained, and waits for volume pv-0017 to detach.*unreachable/);
    expect(steps.slice(0, 5).map(({ result }) => result)).toEqual([
      'failed',
      'failed',
      'failed',
      'passed',
      'manual',
    ]);
    expect(steps[4].command).toBe('ssh capv@192.0.2.103 systemctl status kubelet containerd');
    expect(warnings.join()).toMatch(/--force does nothing/);
    expect(remedies.filter(({ refused }) => !refused).map(({ id }) => id)).toEqual([
      'out-of-service',
    ]);
  });

  it('is still explained, and nothing is offered, from the management cluster alone', () => {
    const finding = findingIn(
      objects.filter(({ apiVersion }) => apiVersion.includes('x-k8s.io')),
      { now },
    );
    expect(finding.why).toMatch(/volumes to detach from a node that is unreachable/);
    expect(offerIn(finding, 'skip-detach-wait').refused).toMatch(/cannot be read/);
  });
});

describe('the stage that blocks', () => {
  it('is the last one reached, though a timed-out drain left its condition False', () => {
    const parts = deleting({
      conditions: [...DRAIN, ...TERMINATE],
      annotations: { [`${HOOK}/backup`]: 'velero' },
    });
    expect(findingIn([around, whole(parts)]).why).toMatch(/pre-terminate hook backup.*velero/);
  });

  it('is read from v1beta2, with the pods that its message names', () => {
    const { machine } = blueprintAt(undefined, 'v1beta2').machine('w-1', { deletedMinutesAgo: 90 });
    const message =
      "Drain not completed yet:\n* Pod shop/web-1: cannot evict pod as it would violate the pod's disruption budget. The disruption budget web needs 2";
    machine.status.conditions = [plan.condition('Deleting', 'True', 'DrainingNode', message)];
    expect(findingIn([machine]).why).toMatch(/shop\/web-1.*budget web needs 2/);
  });

  it("is not judged by another cluster's Node of the same name", () => {
    const parts = dead(deleting({ conditions: DETACH }));
    Object.assign(parts.node, { spec: { providerID: 'aws:///other' }, metadata: { name: 'w-1' } });
    expect(findingIn([whole(parts)]).cause).toBe('detach-reported');
  });

  it('is a paused Cluster, once for all its Machines', () => {
    const finding = findingIn([
      plan.cluster({ paused: true }),
      whole(deleting()),
      whole(deleting({}, 'w-2')),
    ]);
    expect(finding.title).toBe('2 Machines are stuck in Deleting');
    expect(offerIn(finding, 'resume').diff).toContain('+ spec.paused: false');
  });

  it('is a provider whose controller is scaled to zero', () => {
    const parts = deleting();
    parts.infra.metadata.deletionTimestamp = ago(80);
    const controller = deployment('capv-system/capv', { replicas: 0 });
    controller.metadata.labels = { 'cluster.x-k8s.io/provider': 'infrastructure-vsphere' };
    expect(findingIn([around, whole(parts), controller]).why).toMatch(
      /infrastructure-vsphere \(capv\) is not running/,
    );
  });

  it('holds up a deleting Cluster, as the same incident', () => {
    const cluster = plan.cluster();
    Object.assign(cluster.metadata, {
      deletionTimestamp: ago(95),
      finalizers: ['cluster.cluster.x-k8s.io'],
    });
    const { stuck } = findingIn([cluster, whole(deleting({ annotations: PAUSED }))]);
    expect(stuck).toEqual(['Machine/fleet/w-1', 'Cluster/fleet/alpha']);
  });
});

describe('stays silent', () => {
  it('while a deletion is young, or has just reached a new stage', () => {
    expect(findingsIn([around, whole(deleting({ deletedMinutesAgo: 5 }))])).toEqual([]);
    expect(findingsIn([managed(deleting({ conditions: at('VolumeDetachSucceeded', 2) }))])).toEqual(
      [],
    );
  });

  it('when the drain is about to time out, but not when that is a day away', () => {
    const { machine } = deleting({ conditions: DRAIN });
    machine.spec.nodeDrainTimeout = '1h10m0s';
    expect(findingsIn([machine])).toEqual([]);
    machine.spec.nodeDrainTimeout = '24h0m0s';
    expect(findingsIn([machine])).toHaveLength(1);
  });

  it('about hooks and pauses on Machines that are running', () => {
    const annotations = { ...PAUSED, [`${HOOK}/kcp-cleanup`]: '' };
    expect(
      findingsIn([plan.cluster({ paused: true }), whole(plan.machine('w-1', { annotations }))]),
    ).toEqual([]);
  });
});

describe('release-hook', () => {
  const hooked = (name, more = {}) =>
    whole(
      deleting({
        conditions: TERMINATE,
        annotations: { [`${HOOK}/${name}`]: 'archiver' },
        ...more,
      }),
    );

  it("releases a third party's hook, and leaves the control plane's", () => {
    const objects = hooked('logs', { controlPlane: true });
    objects[0].metadata.annotations[`${HOOK}/kcp-cleanup`] = '';
    const { diff } = offerIn(findingIn([around, objects]), 'release-hook');
    expect(diff.join()).toMatch(/\/logs/);
    expect(diff.join()).not.toMatch(/kcp/);
  });

  it.each(['kcp-cleanup', 'rke2-cleanup'])('never releases %s', (name) => {
    expect(refusal([around, hooked(name, { controlPlane: true })], 'release-hook')).toMatch(
      /etcd member/,
    );
  });

  it('is refused while the owner runs, or when that is unknown', () => {
    const owner = { ...pod('ops/archiver-0'), status: { phase: 'Running', ...READY } };
    expect(refusal([around, hooked('logs'), owner], 'release-hook')).toMatch(/not orphaned/);
    expect(refusal([hooked('logs')], 'release-hook')).toMatch(/unknown/);
  });
});

describe('skip-drain', () => {
  const draining = (options) => deleting({ conditions: DRAIN, ...options });
  const web = podOn('shop/web', READY);

  it('is offered for a dead worker without volumes', () => {
    expect(refusal([around, whole(dead(draining())), web], 'skip-drain')).toBeNull();
  });

  it('is refused for a live node, the control plane, attached volumes and a second time', () => {
    const annotations = { 'machine.cluster.x-k8s.io/exclude-node-draining': '' };
    expect(refusal([around, whole(draining()), web], 'skip-drain')).toMatch(/is Ready/);
    expect(
      refusal([around, whole(dead(draining({ controlPlane: true }))), web], 'skip-drain'),
    ).toMatch(/control-plane/);
    expect(refusal([around, whole(dead(draining())), web, attachment], 'skip-drain')).toMatch(
      /pv-1 attached/,
    );
    expect(refusal([around, whole(dead(draining({ annotations }))), web], 'skip-drain')).toMatch(
      /already/,
    );
  });
});

describe('skip-detach-wait', () => {
  const parts = deleting({ conditions: DETACH });
  parts.node.status.volumesAttached = [{ name: 'kubernetes.io/csi/csi^disk-1' }];

  it('is offered when only the Node still lists a volume', () => {
    const offer = offerIn(findingIn([around, whole(parts)]), 'skip-detach-wait');
    expect(offer.plan.attest).toMatch(/no data disk attached/);
  });

  it('is refused with an attachment, a running pod, or attachments unseen', () => {
    expect(refusal([around, whole(parts), attachment], 'skip-detach-wait')).toMatch(
      /pv-1 is still attached/,
    );
    expect(refusal([around, whole(parts), podOn('shop/db', READY)], 'skip-detach-wait')).toMatch(
      /db may still be running/,
    );
    expect(refusal([whole(parts), none('Pod')], 'skip-detach-wait')).toMatch(/cannot be read/);
  });
});

describe('remove-machine-finalizer', () => {
  const ID = 'remove-machine-finalizer';
  const gone = (options) =>
    dead(
      deleting({
        conditions: [plan.condition('InfrastructureReady', 'False', 'Deleted')],
        ...options,
      }),
    );
  const left = ({ machine, node }) => [machine, node];

  it('deletes the Node first, and takes only the finalizer of Cluster API', () => {
    const parts = gone();
    parts.machine.metadata.finalizers.push('example.com/other');
    expect(offerIn(findingIn([around, left(parts)]), ID).diff).toEqual([
      'delete Node/w-1',
      'Machine/fleet/w-1',
      '- metadata.finalizers[]: "machine.cluster.x-k8s.io"',
    ]);
  });

  it.each([
    [/control-plane/, [around, left(gone({ controlPlane: true }))]],
    [/hook logs/, [around, left(gone({ annotations: { [`${HOOK}/logs`]: '' } }))]],
    [/VSphereMachine w-1 still exists/, [around, left(gone()), gone().infra]],
    [/VSphereVM w-1 still exists/, [around, left(gone()), gone().vm]],
    [/whether the VM is gone/, [left(gone())]],
    [/workload cluster cannot be read/, [gone().machine, none('VSphereMachine', 'VSphereVM')]],
    [/workload cluster cannot be read/, [left(gone()), none('VSphereMachine', 'VSphereVM')]],
    [/still reports/, [around, gone().machine, deleting().node]],
    [/pv-1 would stay attached/, [around, left(gone()), attachment]],
  ])('is refused: %s', (reason, objects) => {
    expect(refusal(objects, ID)).toMatch(reason);
  });
});

describe('a trimmed dump', () => {
  it("says that the node is unreachable from the health check's words", () => {
    const message = 'Condition Ready on node is reporting status Unknown for more than 5m0s';
    const check = plan.condition('HealthCheckSucceeded', 'False', 'UnhealthyNode', message);
    const { machine } = deleting({ conditions: [...DRAIN, check] });

    expect(findingIn([machine]).why).toContain('its node, which is unreachable');
  });

  it('says that the node is NotReady', () => {
    const health = plan.condition(
      'NodeHealthy',
      'False',
      'Failed',
      'Node condition Ready is False',
    );
    const { machine } = deleting({ conditions: [...DRAIN, health] });

    expect(findingIn([machine]).why).toContain('its node, which is NotReady');
  });

  it('does not blame the provider when it is the Node that cannot be deleted', () => {
    const hooks = plan.condition(
      'PreTerminateDeleteHookSucceeded',
      'True',
      undefined,
      undefined,
      60,
    );
    const failed = plan.condition('NodeHealthy', 'False', 'DeletionFailed', 'a webhook denied it');
    const { machine } = deleting({ conditions: [hooks, failed] });

    expect(findingIn([machine]).why).toMatch(/at the node stage.*a webhook denied it/);
  });

  it('finds the Node by its name alone', () => {
    const { machine, node } = deleting({ conditions: DRAIN });
    node.metadata.annotations = {};
    node.spec = { unschedulable: true };
    const pods = [app('web', ['w-1']), budget('web', { minAvailable: 1 })];

    expect(findingIn([machine, node, pods]).why).toMatch(/^Machine w-1 .* PodDisruptionBudget/);
  });
});
