import { type ControlPlane, ControlPlanes } from '../../cluster/objects/cluster-api.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import type { Member } from '../../cluster/probes/etcd.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { addressesOf } from '../../diagnosis/machines/addresses.ts';
import {
  ETCD_SETTLES_MS,
  etcdTroubleOf,
  hasLasted,
  labelOf,
  liveEtcdOf,
  orphansOf,
} from '../../diagnosis/machines/etcd.ts';
import { controlPlaneMachines, isJoining } from '../../diagnosis/machines/relations.ts';
import { formatDuration, MINUTE } from '../../text/duration.ts';
import { optOutAmong } from '../opt-out.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { objectionToRemoval } from '../writes/etcd-member.ts';
import { targetOf } from '../writes/write.ts';

/** Whether something in either cluster may yet bring the member back. */
function claimOn(
  member: Member,
  controlPlane: ControlPlane,
  snapshot: Snapshot,
  workload: Snapshot,
): string | undefined {
  if (workload.get(Nodes, member.name))
    return `Node ${member.name} still exists, so its member may come back.`;
  const machines = controlPlaneMachines(controlPlane, snapshot);
  const deleting = machines.find(({ metadata }) => metadata.deletionTimestamp);
  if (deleting)
    return `The control plane is removing ${deleting.metadata.name}, and members go one at a time.`;
  const unplaced = machines.find(
    (machine) =>
      isJoining(machine) && machine.spec.providerID && addressesOf(machine, snapshot).length === 0,
  );
  if (unplaced)
    return `The address of ${unplaced.metadata.name} is unknown, so it may be joining as that member.`;
  const sharing = machines.find((machine) =>
    addressesOf(machine, snapshot).some((address) => member.peerHosts.includes(address)),
  );
  return (
    sharing &&
    `Machine ${sharing.metadata.name} has the member's peer address, so it may be joining as that member.`
  );
}

export const removeEtcdMember: Remedy = {
  id: 'remove-etcd-member',
  risk: 'high',
  title: 'Remove the dead etcd member',
  needs: [{ kind: Pods, verb: 'create', subresource: 'exec' }],

  plan({ link, snapshot }) {
    if (link.object.kind !== ControlPlanes.kind) return undefined;
    const controlPlane = link.object as ControlPlane;
    // The write's target is only the pod that runs etcdctl, so the common guard does not see this.
    const optOut = optOutAmong([controlPlane], snapshot);
    if (optOut) return refuse(optOut);
    const live = liveEtcdOf(controlPlane, snapshot);
    if (!live.state) return refuse(`The members cannot be checked: ${live.problem}.`);
    const { state, pod, workload } = live;

    const orphans = orphansOf(controlPlane, snapshot);
    const [member] = state.members
      .filter((candidate) => orphans.includes(labelOf(candidate)))
      .sort((a, b) => a.id.localeCompare(b.id));
    if (!member) return refuse('The live member list has no such member any more.');
    const objection =
      objectionToRemoval(member.id, state) ?? claimOn(member, controlPlane, snapshot, workload);
    if (objection) return refuse(objection);
    if (!hasLasted(etcdTroubleOf(controlPlane), snapshot.now)) {
      return refuse(
        `etcd has not been unhealthy for ${formatDuration(ETCD_SETTLES_MS)}, so the member may be rebooting.`,
      );
    }

    const left = state.members.filter((other) => other !== member);
    const healthy = left.filter((other) => other.healthy).length;
    return {
      title: `Remove etcd member ${member.name} (${member.id})`,
      effect: `etcd keeps its quorum, with ${healthy} of ${left.length} members healthy, and a new control-plane node can join. A Machine whose join has already given up must then be replaced.`,
      attest: `A recent etcd snapshot exists, and the VM of ${member.name} is gone for good.`,
      confirmName: member.name,
      writes: [
        { type: 'etcd-member', target: targetOf(pod, workload), id: member.id, name: member.name },
      ],
      clearsWithinMs: 20 * MINUTE,
    };
  },
};
