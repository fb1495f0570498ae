import { CONTROL_PLANE_LABEL, Nodes } from '../../cluster/objects/node.ts';
import { isReady, namesOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { mastersOf, unlabelledMasters } from '../../diagnosis/openshift/cleanup-pod.ts';
import { nodesThatFit, obstaclesOn } from '../../diagnosis/scheduling/fit.ts';
import { listed } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { after } from '../writes/registry.ts';

const LABEL = { path: ['metadata', 'labels', CONTROL_PLANE_LABEL], to: '' };

export const labelMasters: Remedy = {
  id: 'label-masters',
  risk: 'low',
  title: 'Add the control-plane label to the masters',
  needs: [{ kind: Nodes, verb: 'patch' }],

  plan({ link, snapshot }) {
    const pod = snapshot.get(Pods, link.object.metadata.name, link.object.metadata.namespace);
    if (!pod) return undefined;
    const masters = unlabelledMasters(snapshot);
    const writes = masters.map((node) => patch(node, snapshot, LABEL));

    const labelled = after(writes, snapshot);
    const usable = nodesThatFit(pod, labelled).filter(isReady);
    if (usable.length === 0) {
      const lacks = mastersOf(labelled).map(
        (node) =>
          `${node.metadata.name} ${obstaclesOn(pod, node, labelled)[0]?.text ?? 'is not Ready'}`,
      );
      return refuse(`The label alone would not help: ${listed(lacks)}.`);
    }
    return {
      title: `Add the control-plane label to ${listed(namesOf(masters))}`,
      effect: `The pod will then fit ${listed(namesOf(usable))}.`,
      writes,
    };
  },
};
