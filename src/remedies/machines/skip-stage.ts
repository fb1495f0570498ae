import { type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { namesOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { Attachments } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { isUnreachable } from '../../diagnosis/deletions/dead-node.ts';
import { podsToEvict } from '../../diagnosis/drains/remaining.ts';
import { isControlPlane } from '../../diagnosis/machines/relations.ts';
import { attachedTo, volumeNameOf, volumesOn } from '../../diagnosis/machines/remains.ts';
import { SKIP_ANNOTATIONS } from '../../diagnosis/machines/stages.ts';
import { placementOf } from '../../diagnosis/machines/workload.ts';
import { MINUTE } from '../../text/duration.ts';
import { listed, plural } from '../../text/phrases.ts';
import { attestOff, signOfLife } from '../deletions/signs-of-life.ts';
import { type Plan, type Refusal, refuse, type Remedy, type Situation } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { machineIn, UNSEEN } from './subject.ts';

type Words = Pick<Plan, 'title' | 'effect' | 'attest'>;
type Judge = (machine: Machine, node: Node, workload: Snapshot) => Words | Refusal;

/** An annotation, not a timeout: MachineSets overwrite the timeouts of their Machines. */
function skip(
  stage: 'drain' | 'detach',
  situation: Situation,
  judge: Judge,
): Plan | Refusal | undefined {
  const { machine, snapshot } = machineIn(situation) ?? {};
  if (!machine || !snapshot) return undefined;
  const annotation = SKIP_ANNOTATIONS[stage];
  if (annotation in machine.metadata.annotations)
    return refuse(`The Machine already has ${annotation}.`);
  const { workload, node } = placementOf(machine, snapshot);
  if (!workload || !node || !workload.sees(Pods) || !workload.sees(Attachments))
    return refuse(UNSEEN);

  const verdict = judge(machine, node, workload);
  if ('refused' in verdict) return verdict;
  return {
    ...verdict,
    writes: [patch(machine, snapshot, { path: ['metadata', 'annotations', annotation], to: '' })],
    irreversible: true,
    clearsWithinMs: 10 * MINUTE,
  };
}

export const skipDrain: Remedy = {
  id: 'skip-drain',
  risk: 'high',
  title: 'Skip the drain of a dead node',
  needs: [{ kind: Machines, verb: 'patch' }],

  plan: (situation) =>
    skip('drain', situation, (machine, node, workload) => {
      const { name } = node.metadata;
      const alive = signOfLife(node, workload);
      if (alive) return refuse(alive);
      if (isControlPlane(machine))
        return refuse('It is a control-plane Machine, so its removal is for a person.');
      // Since 1.7.4, Cluster API does not wait for the volumes of an unreachable node either.
      const volumes = volumesOn(node, workload);
      if (volumes.length > 0) {
        return refuse(
          `The VM could be destroyed with ${listed(volumes)} attached. Mark the node out of service first.`,
        );
      }
      return {
        title: `Skip the drain of ${name}`,
        effect: `Cluster API destroys the VM without evicting its ${plural(podsToEvict(node, workload).length, 'pod')}, whatever their disruption budgets say.`,
        attest: attestOff(name),
      };
    }),
};

export const skipDetachWait: Remedy = {
  id: 'skip-detach-wait',
  risk: 'high',
  title: 'Skip the wait for volumes to detach',
  needs: [{ kind: Machines, verb: 'patch' }],

  plan: (situation) =>
    skip('detach', situation, (machine, node, workload) => {
      const { name } = node.metadata;
      const attached = attachedTo(name, workload).map(volumeNameOf);
      if (attached.length > 0) {
        return refuse(
          `${listed(attached)} ${attached.length > 1 ? 'are' : 'is'} still attached, and could be destroyed with the VM.`,
        );
      }
      const live = podsToEvict(node, workload).filter(
        (pod) => !pod.metadata.deletionTimestamp || !isUnreachable(node),
      );
      if (live.length > 0)
        return refuse(`${listed(namesOf(live))} may still be running on ${name}.`);
      return {
        title: `Skip the wait for the volumes of ${machine.metadata.name}`,
        effect: `No VolumeAttachment is left, but the Node still lists ${listed(volumesOn(node, workload))}. Cluster API destroys the VM, and any disk that is still on it.`,
        attest: `The hypervisor or cloud shows no data disk attached to the VM of ${name}.`,
      };
    }),
};
