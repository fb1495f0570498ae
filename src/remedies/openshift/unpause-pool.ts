import { Nodes } from '../../cluster/objects/node.ts';
import { isReady, namesOf } from '../../cluster/objects/object.ts';
import { ConfigPools } from '../../cluster/objects/openshift.ts';
import { isDegraded, nodesIn } from '../../diagnosis/openshift/pools.ts';
import { HOUR } from '../../text/duration.ts';
import { listed, plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';

export const unpausePool: Remedy = {
  id: 'unpause-pool',
  risk: 'high',
  title: 'Unpause the MachineConfigPool',
  needs: [{ kind: ConfigPools, verb: 'patch' }],

  plan({ link, snapshot }) {
    const pool = snapshot.get(ConfigPools, link.object.metadata.name);
    if (!pool?.spec.paused) return undefined;
    const { name } = pool.metadata;
    if (isDegraded(pool)) return refuse(`Pool ${name} is degraded. Mend that before it updates.`);
    if (!snapshot.sees(Nodes)) return refuse(`The nodes of pool ${name} cannot be read.`);
    const nodes = nodesIn(pool, snapshot);
    const out = nodes.filter((node) => !isReady(node) || node.spec.unschedulable);
    if (out.length > 0) {
      return refuse(`Bring ${listed(namesOf(out))} back into service before other nodes reboot.`);
    }

    return {
      title: `Unpause MachineConfigPool ${name}`,
      effect: `Its ${plural(nodes.length, 'node')} will be drained and rebooted, ${pool.spec.maxUnavailable ?? 1} at a time.`,
      attest: `Whoever paused pool ${name} no longer needs it paused.`,
      writes: [patch(pool, snapshot, { path: ['spec', 'paused'], to: false })],
      irreversible: true,
      clearsWithinMs: 2 * HOUR,
    };
  },
};
