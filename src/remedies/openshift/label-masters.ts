import { CONTROL_PLANE_LABEL, type Node, Nodes } from '../../cluster/objects/node.ts';
import { controllerOf, isReady, namesOf, refOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { DaemonSets } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOn } from '../../diagnosis/indexes.ts';
import { mastersOf, unlabelledMasters } from '../../diagnosis/openshift/cleanup-pod.ts';
import { ownerOf } from '../../diagnosis/owners.ts';
import { nodesThatFit, obstaclesOn } from '../../diagnosis/scheduling/fit.ts';
import { selectsNode } from '../../diagnosis/scheduling/node-labels.ts';
import { listed } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { after } from '../writes/registry.ts';

const LABEL = { path: ['metadata', 'labels', CONTROL_PLANE_LABEL], to: '' };

/** A DaemonSet deletes its pod from a node that it stops selecting. Other pods stay where they are. */
function daemonLostOn(master: Node, snapshot: Snapshot, labelled: Snapshot): string | undefined {
  const { name } = master.metadata;
  if (snapshot.origin === 'live' && !snapshot.sees(DaemonSets))
    return `DaemonSets cannot be read, so whether the label would drive one off ${name} is unknown.`;
  const changed = labelled.get(Nodes, name) ?? master;
  const lost = podsOn(name, snapshot)
    .filter((pod) => controllerOf(pod)?.kind === 'DaemonSet')
    .flatMap((pod) => ownerOf(pod, snapshot) ?? [])
    .find(
      ({ spec: { template } }) =>
        selectsNode(template.spec, master) && !selectsNode(template.spec, changed),
    );
  return lost && `${refOf(lost)} avoids nodes with that label, and would leave ${name}.`;
}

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
    const lost = masters.map((node) => daemonLostOn(node, snapshot, labelled)).find(Boolean);
    if (lost) return refuse(lost);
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
