import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf, namesOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import { claimNamesOf } from '../../diagnosis/deletions/claim-users.ts';
import { strandedOn } from '../../diagnosis/deletions/dead-node.ts';
import { listed, plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import { batchOf } from './batch.ts';
import { attestOff, signOfLife } from './signs-of-life.ts';

function whyNotForced(pod: Pod): string | undefined {
  const { name, finalizers } = pod.metadata;
  if (controllerOf(pod)?.kind === 'StatefulSet') {
    return `${name} belongs to a StatefulSet, and forcing it could leave two pods with one identity.`;
  }
  if (claimNamesOf(pod).length > 0) {
    return `${name} mounts a persistent volume, which forcing the pod would not free.`;
  }
  return finalizers.length > 0
    ? `${name} has finalizer ${listed(finalizers)}, which forcing does not remove.`
    : undefined;
}

export const forceDeletePod: Remedy = {
  id: 'force-delete-pod',
  risk: 'high',
  title: 'Force-delete the Terminating pods',
  needs: [{ kind: Pods, verb: 'delete' }],

  plan({ link, snapshot }) {
    const { kind, metadata } = link.object;
    const nodeName =
      kind === 'Node'
        ? metadata.name
        : snapshot.get(Pods, metadata.name, metadata.namespace)?.spec.nodeName;
    const stranded = nodeName === undefined ? [] : strandedOn(nodeName, snapshot);
    const [first] = stranded;
    if (nodeName === undefined || !first) return undefined;

    const node = snapshot.get(Nodes, nodeName);
    if (!node && !snapshot.sees(Nodes)) {
      return refuse(`Nodes cannot be read, so whether ${nodeName} is alive is unknown.`);
    }
    const alive = node && signOfLife(node, snapshot);
    if (alive) return refuse(alive);

    const pods = batchOf(stranded.filter((pod) => !whyNotForced(pod)));
    const unfit = pods.length === 0 && whyNotForced(first);
    if (unfit) return refuse(unfit);

    const left = stranded.length - pods.length;
    const rest =
      left > 0 ? ` ${plural(left, 'other pod stays', 'other pods stay')} Terminating.` : '';
    return {
      title: `Force-delete ${listed(namesOf(pods))}`,
      effect: `${plural(pods.length, 'stateless pod goes', 'stateless pods go')} from the API at once. No process is stopped: if ${nodeName} is still on, its containers run on unseen.${rest}`,
      attest: attestOff(nodeName),
      writes: pods.map((pod) => deletion(pod, snapshot, { force: true })),
    };
  },
};
