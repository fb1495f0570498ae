import { controllerOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { evictionOf } from '../../diagnosis/drains/eviction.ts';
import { DO_NOT_DISRUPT } from '../../diagnosis/drains/remaining.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';

export const allowDisruption: Remedy = {
  id: 'allow-disruption',
  risk: 'high',
  title: 'Remove do-not-disrupt from the pod',
  needs: [{ kind: Pods, verb: 'patch' }],

  plan({ link, snapshot }) {
    const { name, namespace } = link.object.metadata;
    const pod = snapshot.get(Pods, name, namespace);
    if (!pod) return undefined;
    const controller = controllerOf(pod);
    if (!controller) return refuse(`${name} has no controller, so nothing would recreate it.`);
    const eviction = evictionOf(pod, snapshot);
    if (!eviction.allowed) {
      return refuse(`Budget ${eviction.budgets[0].metadata.name} would still refuse the eviction.`);
    }

    return {
      title: `Remove do-not-disrupt from ${name}`,
      effect:
        controller.kind === 'Job'
          ? `Karpenter will evict the pod. That counts against backoffLimit, and can fail Job ${controller.name} for good.`
          : 'Karpenter will evict the pod, and its controller will start a new one elsewhere.',
      attest: `The work in progress in ${name} may be lost.`,
      writes: [
        patch(pod, snapshot, { path: ['metadata', 'annotations', DO_NOT_DISRUPT], to: undefined }),
      ],
      irreversible: true,
    };
  },
};
