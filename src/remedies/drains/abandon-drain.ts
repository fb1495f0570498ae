import { Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { knownDrainOf } from '../../diagnosis/drains/drain.ts';
import { machineOf } from '../../diagnosis/drains/drainers.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';

export const abandonDrain: Remedy = {
  id: 'abandon-drain',
  risk: 'medium',
  title: 'Abandon the drain',
  needs: [{ kind: Nodes, verb: 'patch' }],

  plan({ link, snapshot }) {
    const node = snapshot.get(Nodes, link.object.metadata.name);
    if (!node?.spec.unschedulable) return undefined;
    const { name } = node.metadata;

    const { drainer } = knownDrainOf(node, snapshot);
    if (drainer) return refuse(`${drainer} runs this drain, and an uncordon would not stop it.`);
    const machine = machineOf(node, snapshot);
    if (machine && !machine.object) {
      return refuse(
        `${name} belongs to Machine ${machine.name}, which cannot be read and may be deleting.`,
      );
    }
    if (!isReady(node) || node.metadata.deletionTimestamp) {
      return refuse(`${name} is not Ready or is being deleted, so it should take no pods.`);
    }

    return {
      title: `Abandon the drain and uncordon ${name}`,
      effect:
        `${name} takes pods again, and its maintenance must wait. Stop any running kubectl drain ` +
        'first: it would go on, and report the node drained while new pods run there.',
      writes: [patch(node, snapshot, { path: ['spec', 'unschedulable'], to: undefined })],
    };
  },
};
