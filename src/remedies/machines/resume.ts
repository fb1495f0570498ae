import {
  AddressClaims,
  addressPoolKinds,
  Clusters,
  ControlPlanes,
  type Machine,
  MachineDeployments,
  Machines,
  MachineSets,
  VSphereVMs,
} from '../../cluster/objects/cluster-api.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import { otherKind } from '../../cluster/objects/other.ts';
import { isPausedBySpec, PAUSED_ANNOTATION } from '../../diagnosis/machines/pause.ts';
import { clusterOf, machinesAround } from '../../diagnosis/machines/relations.ts';
import { MINUTE } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';

const MOVE_ANNOTATIONS = ['delete-for-move', 'block-move'].map(
  (name) => `clusterctl.cluster.x-k8s.io/${name}`,
);
const VSphereMachines = otherKind(VSphereVMs.group, 'VSphereMachine');

function effectOn({ kind, metadata }: KubeObject, machines: readonly Machine[]): string {
  if (kind !== Clusters.kind)
    return `Its controller acts on it again${metadata.deletionTimestamp ? ', and deletes what it stands for' : ''}.`;
  if (metadata.deletionTimestamp)
    return `The Cluster has been deleted, so the whole cluster is destroyed, with its ${plural(machines.length, 'Machine')}.`;
  const deleting = machines.filter((machine) => machine.metadata.deletionTimestamp).length;
  return `Everything that was held back goes ahead: ${plural(deleting, 'Machine deletion')}, and any rollout or remediation.`;
}

export const resume: Remedy = {
  id: 'resume',
  risk: 'high',
  title: 'Resume the paused object',
  needs: [
    Clusters,
    Machines,
    MachineDeployments,
    MachineSets,
    ControlPlanes,
    VSphereMachines,
    VSphereVMs,
    AddressClaims,
    ...addressPoolKinds,
  ].map((kind) => ({ kind, verb: 'patch' })),

  plan({ link: { object }, snapshot }) {
    const cluster = clusterOf(object, snapshot);
    const machines = machinesAround(object, snapshot);
    const isMoving = [object, cluster, ...machines].some((part) =>
      MOVE_ANNOTATIONS.some((annotation) => part && annotation in part.metadata.annotations),
    );
    if (isMoving) {
      return refuse(
        'clusterctl move is at work on this cluster. Resuming would let two management clusters act on it.',
      );
    }

    const changes = [
      ...(isPausedBySpec(object) ? [{ path: ['spec', 'paused'], to: false }] : []),
      ...(PAUSED_ANNOTATION in object.metadata.annotations
        ? [{ path: ['metadata', 'annotations', PAUSED_ANNOTATION], to: undefined }]
        : []),
    ];
    const name = `${object.kind} ${object.metadata.name}`;
    return {
      title: `Resume ${name}`,
      effect: effectOn(object, machines),
      // clusterctl move marks nothing while it copies, and a restored copy is not marked at all.
      attest: `Whoever paused ${name} no longer needs it paused, and no other management cluster holds a copy of it.`,
      writes: [patch(object, snapshot, ...changes)],
      irreversible: true,
      clearsWithinMs: 15 * MINUTE,
    };
  },
};
