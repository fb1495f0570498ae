import { CONTROL_PLANE_LABEL, Nodes } from '../../cluster/objects/node.ts';
import { isReady, namesOf } from '../../cluster/objects/object.ts';
import { mastersOf } from '../../diagnosis/openshift/cleanup-pod.ts';
import { listed } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';

export const labelMasters: Remedy = {
  id: 'label-masters',
  risk: 'low',
  title: 'Add the control-plane label to the masters',
  needs: [{ kind: Nodes, verb: 'patch' }],

  plan({ snapshot }) {
    const masters = mastersOf(snapshot).filter(
      (node) => !(CONTROL_PLANE_LABEL in node.metadata.labels),
    );
    const usable = masters.filter((node) => isReady(node) && !node.spec.unschedulable);
    if (usable.length === 0)
      return refuse('No master is Ready and schedulable, so the label alone would not help.');

    const label = { path: ['metadata', 'labels', CONTROL_PLANE_LABEL], to: '' };
    return {
      title: `Add the control-plane label to ${listed(namesOf(masters))}`,
      effect: `The pod will then fit ${listed(namesOf(usable))}.`,
      writes: masters.map((node) => patch(node, snapshot, label)),
    };
  },
};
