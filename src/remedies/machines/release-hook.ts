import { Machines } from '../../cluster/objects/cluster-api.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { hooksOf, ownerPodsOf } from '../../diagnosis/machines/hooks.ts';
import { MINUTE } from '../../text/duration.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { machineIn } from './subject.ts';

export const releaseHook: Remedy = {
  id: 'release-hook',
  risk: 'high',
  title: 'Release an orphaned deletion hook',
  needs: [{ kind: Machines, verb: 'patch' }],

  plan(situation) {
    const { machine, snapshot } = machineIn(situation) ?? {};
    const stage = situation.link.facts.stage === 'pre-drain' ? 'pre-drain' : 'pre-terminate';
    const [hook] = machine ? hooksOf(machine, stage) : [];
    if (!machine || !snapshot || !hook) return undefined;
    if (hook.guardsEtcd) {
      return refuse(
        `${hook.name} is how the control plane removes the etcd member. Without it, a dead member can stay behind.`,
      );
    }
    if (!snapshot.sees(Pods))
      return refuse("Pods cannot be read, so whether the hook's owner runs is unknown.");
    const pods = ownerPodsOf(hook, snapshot);
    const pod = pods.find(isReady) ?? pods[0];
    if (pod) {
      const advice = isReady(pod) ? 'It may still be at work' : 'Get it running';
      return refuse(`The hook is not orphaned: its owner has pod ${pod.metadata.name}. ${advice}.`);
    }

    const { name } = machine.metadata;
    const next = stage === 'pre-drain' ? 'drains the node and destroys the VM' : 'destroys the VM';
    return {
      title: `Release the ${stage} hook ${hook.name} of ${name}`,
      effect: `Whatever the hook was to do is left undone. Once no hook remains, Cluster API ${next}.`,
      attest: `The owner of ${hook.name}${hook.owner && ` (${hook.owner})`} is gone for good, or has agreed to this.`,
      writes: [
        patch(machine, snapshot, {
          path: ['metadata', 'annotations', hook.annotation],
          to: undefined,
        }),
      ],
      irreversible: true,
      clearsWithinMs: 10 * MINUTE,
    };
  },
};
