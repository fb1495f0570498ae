import { type Machine, Machines, VSphereVMs } from '../../cluster/objects/cluster-api.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { Attachments } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { isUnreachable } from '../../diagnosis/deletions/dead-node.ts';
import { hooksOf } from '../../diagnosis/machines/hooks.ts';
import {
  isControlPlane,
  isMissing,
  MACHINE_FINALIZER,
  referred,
  vmOf,
} from '../../diagnosis/machines/relations.ts';
import { attachedTo, volumeNameOf } from '../../diagnosis/machines/remains.ts';
import { placementOf } from '../../diagnosis/machines/workload.ts';
import { listed } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import { patch } from '../writes/patch.ts';
import { machineIn, UNSEEN } from './subject.ts';

/** A paused Machine never gets here, as the pause is then its root cause. */
function machineObjection(machine: Machine, snapshot: Snapshot): string | undefined {
  if (isControlPlane(machine))
    return 'It is a control-plane Machine, and its etcd member could stay behind.';
  const [hook] = [...hooksOf(machine, 'pre-drain'), ...hooksOf(machine, 'pre-terminate')];
  if (hook) return `It still has the hook ${hook.name}.`;

  const { infrastructureRef: reference } = machine.spec;
  const left =
    referred(reference, machine, snapshot) ?? vmOf(reference, machine.metadata.namespace, snapshot);
  if (left) {
    return `${left.kind} ${left.metadata.name} still exists, so the VM would be orphaned, or destroyed with its disks attached.`;
  }
  const seesVms = reference?.kind !== 'VSphereMachine' || snapshot.sees(VSphereVMs);
  return seesVms && isMissing(reference, machine, snapshot)
    ? undefined
    : "The provider's objects cannot be read, so whether the VM is gone is unknown.";
}

export const removeMachineFinalizer: Remedy = {
  id: 'remove-machine-finalizer',
  risk: 'high',
  title: "As a last resort, remove the Machine's finalizer",
  needs: [
    { kind: Machines, verb: 'patch' },
    { kind: Nodes, verb: 'delete' },
  ],

  plan(situation) {
    const { machine, snapshot } = machineIn(situation) ?? {};
    if (!machine?.metadata.finalizers.includes(MACHINE_FINALIZER) || !snapshot) return undefined;
    const objection = machineObjection(machine, snapshot);
    if (objection) return refuse(objection);

    const { workload, node } = placementOf(machine, snapshot);
    if (machine.status.nodeRef && !workload) return refuse(UNSEEN);
    if (workload && node) {
      const { name } = node.metadata;
      if (!isUnreachable(node))
        return refuse(`The kubelet of ${name} still reports, so its VM is not gone.`);
      if (!workload.sees(Attachments)) return refuse(UNSEEN);
      const volumes = attachedTo(name, workload).map(volumeNameOf);
      if (volumes.length > 0)
        return refuse(`${listed(volumes)} would stay attached to a node that is gone.`);
    }

    const { name } = machine.metadata;
    const finalizer = {
      path: ['metadata', 'finalizers', { is: MACHINE_FINALIZER }],
      to: undefined,
    };
    return {
      title: `Remove the finalizer of Machine ${name}${node ? ', and delete its Node' : ''}`,
      effect:
        'The Machine goes without the rest of its cleanup, and its owner can then replace it.',
      attest: `The VM of ${name} no longer exists at the hypervisor or cloud.`,
      // The Node goes first: once the Machine is gone, nothing leads to it.
      writes: [
        ...(workload && node ? [deletion(node, workload)] : []),
        patch(machine, snapshot, finalizer),
      ],
      irreversible: true,
    };
  },
};
