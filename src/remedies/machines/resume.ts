import {
  AddressClaims,
  addressPoolKinds,
  Clusters,
  ControlPlanes,
  MachineDeployments,
  Machines,
  MachineSets,
  VSphereVMs,
} from '../../cluster/objects/cluster-api.ts';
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

export const resume: Remedy = {
  id: 'resume',
  risk: 'medium',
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
    const deleting = machines.filter(({ metadata }) => metadata.deletionTimestamp).length;
    const effect =
      object.kind === 'Cluster'
        ? `Everything that was held back goes ahead: ${plural(deleting, 'Machine deletion')}, and any rollout or remediation.`
        : `Its controller acts on it again${object.metadata.deletionTimestamp ? ', and deletes what it stands for' : ''}.`;
    return {
      title: `Resume ${object.kind} ${object.metadata.name}`,
      effect: `${effect} Make sure that no move, restore or maintenance needs the pause.`,
      writes: [patch(object, snapshot, ...changes)],
      irreversible: deleting > 0,
      clearsWithinMs: 15 * MINUTE,
    };
  },
};
