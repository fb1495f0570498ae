import { expect, it } from 'vitest';
import { pod } from '../../sandbox/cluster/index.ts';
import { findingsOn, offerIn } from '../support/diagnose.ts';
import { blueprintAt, liveSnapshotOf, managed, whole } from '../support/machines.ts';

const plan = blueprintAt();
const member = (id, name, healthy) => ({ id, name, healthy, peerHosts: [`192.0.2.${id}`] });
const etcd = {
  members: [member('1', 'cp-1', true), member('2', 'cp-2', true), member('3', 'ip-3', false)],
  leader: '1',
  alarms: [],
};

function removalWhileJoiningFrom(address) {
  const message = 'etcd member ip-3 does not have a corresponding machine';
  const conditions = [plan.condition('EtcdClusterHealthy', 'False', 'Unhealthy', message)];
  const objects = [
    plan.cluster(),
    plan.controlPlane({ conditions }),
    ['cp-1', 'cp-2'].map((name) => whole(plan.machine(name, { controlPlane: true }))),
    managed(plan.machine('cp-3', { controlPlane: true, state: 'booted', address })),
    {
      ...pod('kube-system/etcd-cp-1', { spec: { nodeName: 'cp-1' } }),
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    },
  ];
  const answer = ({ key }) => ({ value: key.startsWith('etcd') ? etcd : null });
  const [finding] = findingsOn(liveSnapshotOf(objects, answer));
  return offerIn(finding, 'remove-etcd-member');
}

it("keeps a member that has a joining Machine's address, under another name", () => {
  expect(removalWhileJoiningFrom('192.0.2.3').refused).toMatch(/has the member's peer address/);
  expect(removalWhileJoiningFrom('192.0.2.4').refused).toBeNull();
});
