import { type KubeObject, namesOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { Claims, Volumes } from '../../cluster/objects/storage.ts';
import { listed, plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { batchOf } from './batch.ts';
import { whyKept } from './finalizer-guards.ts';
import { lossesWith } from './losses.ts';

function isHeld({ metadata }: KubeObject, finalizer: string): boolean {
  return metadata.deletionTimestamp !== undefined && metadata.finalizers.includes(finalizer);
}

function outcomeFor({ metadata }: KubeObject, finalizer: string): string {
  const others = metadata.finalizers.filter((each) => each !== finalizer);
  if (metadata.deletionGracePeriodSeconds) others.push('its kubelet');
  return others.length > 0
    ? `${metadata.name} will still wait for ${listed(others)}.`
    : 'The deletion then completes.';
}

export const removeFinalizer: Remedy = {
  id: 'remove-finalizer',
  risk: 'high',
  title: 'Remove one finalizer',
  // It works on any kind, but the right to patch every kind is for an administrator to grant.
  needs: [Pods, Claims, Volumes].map((kind) => ({ kind, verb: 'patch' })),

  plan({ link: { object, facts }, snapshot, stuck, input: typed }) {
    const { name, namespace, finalizers, deletionTimestamp } = object.metadata;
    if (!deletionTimestamp || typeof facts.finalizer !== 'string') return undefined;

    const finalizer = typed?.trim() ?? facts.finalizer;
    const canChoose = finalizers.length > 1 || typed !== undefined;
    const input = canChoose ? { label: 'Finalizer to remove', value: finalizer } : undefined;
    if (!finalizers.includes(finalizer)) {
      return refuse(`${name} has no such finalizer. It has ${listed(finalizers)}.`, input);
    }
    const kept = whyKept(finalizer, object, snapshot);
    if (kept) return refuse(kept, input);

    const isAlike = (other: KubeObject): boolean =>
      other.apiVersion === object.apiVersion &&
      other.kind === object.kind &&
      other.metadata.namespace === namespace &&
      isHeld(other, finalizer) &&
      !whyKept(finalizer, other, snapshot);
    const objects = batchOf([...new Set([object, ...stuck.filter(isAlike)])]);
    const left = stuck.filter((each) => isHeld(each, finalizer) && !objects.includes(each)).length;
    const rest = left > 0 ? ` It stays on ${plural(left, 'other object')}.` : '';
    return {
      title: `Remove finalizer ${finalizer} from ${object.kind} ${listed(namesOf(objects))}`,
      effect: `${outcomeFor(object, finalizer)}${lossesWith(objects, snapshot)} The clean-up behind ${finalizer} never runs, so anything that only it would have removed is left behind.${rest}`,
      attest: `I know what ${finalizer} cleans up, and that is done or not needed.`,
      writes: objects.map((each) =>
        patch(each, snapshot, {
          path: ['metadata', 'finalizers', { is: finalizer }],
          to: undefined,
        }),
      ),
      input,
      irreversible: true,
    };
  },
};
