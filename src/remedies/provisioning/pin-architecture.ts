import { Nodes } from '../../cluster/objects/node.ts';
import { isReady, namesOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { podsOf } from '../../diagnosis/pods/workloads.ts';
import { archOf, buildsOf, mismatchOf } from '../../diagnosis/provisioning/architecture.ts';
import { poolsFor } from '../../diagnosis/provisioning/pools.ts';
import { alternativesOf, ARCH } from '../../diagnosis/provisioning/requirements.ts';
import { nodesThatFit } from '../../diagnosis/scheduling/fit.ts';
import { meets } from '../../diagnosis/selectors.ts';
import { MINUTE } from '../../text/duration.ts';
import { listed } from '../../text/phrases.ts';
import { reselect, TEMPLATE_RIGHTS } from '../pods/template.ts';
import { refuse, type Remedy } from '../remedy.ts';

export const pinArchitecture: Remedy = {
  id: 'pin-architecture',
  risk: 'medium',
  title: 'Keep the workload to the architecture that its image is built for',
  needs: TEMPLATE_RIGHTS,

  plan({ link, snapshot }) {
    const pod = link.object as Pod;
    const mismatch = mismatchOf(pod, snapshot);
    if (!mismatch) return undefined;
    // An image with a single build, and none for ARM, is all but always for amd64.
    const arch = mismatch.worksOn ?? (mismatch.arch === 'amd64' ? undefined : 'amd64');
    if (!arch) return refuse('The image is not seen to run on any other architecture. Rebuild it.');
    const allowsIt = alternativesOf(pod, snapshot).some((all) =>
      all.every((each) => each.key !== ARCH || meets({ [ARCH]: arch }, each)),
    );
    if (!allowsIt)
      return refuse(
        `The pod's own constraints rule out ${arch}, so it is the image that must change.`,
      );

    const edit = reselect(pod, { [ARCH]: arch }, snapshot);
    if ('refused' in edit) return edit;
    const { kind, metadata } = edit.workload;
    // Halfway through a rollout, a network or storage agent still serves nodes with its old image.
    const served = (kind === 'DaemonSet' ? podsOf(edit.workload, snapshot) : [])
      .filter(isReady)
      .flatMap(({ spec }) => snapshot.get(Nodes, spec.nodeName) ?? [])
      .filter((node) => archOf(node) !== arch);
    if (served.length > 0)
      return refuse(
        `${metadata.name} still works on ${listed(namesOf(served))}, and the pin would remove it from there.`,
      );

    const outcome = (): string | undefined => {
      if (kind === 'DaemonSet') return `It will no longer run on ${mismatch.arch} nodes at all.`;
      const nodes = namesOf(
        nodesThatFit(edit.pod, snapshot.with([{ object: pod, removed: true }])),
      );
      if (nodes.length > 0) return `The pod will then fit ${listed(nodes)}.`;
      const pool = poolsFor(edit.pod, snapshot)[0]?.pool.metadata.name;
      return pool && `NodePool ${pool} can make an ${arch} node for the pod.`;
    };
    const placed = outcome();
    if (!placed)
      return refuse(`No ${arch} node has room for the pod, and no NodePool can make one.`);

    const proof = buildsOf(mismatch.image, snapshot).includes(arch)
      ? ''
      : ` No pod shows yet that the image runs on ${arch}.`;
    return {
      title: `Keep ${kind} ${metadata.name} to ${arch} nodes`,
      effect: `${edit.rollout} ${placed}${proof}`,
      writes: edit.writes,
      clearsWithinMs: 10 * MINUTE,
    };
  },
};
