import type { NodePool } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { isCloudfleet } from '../../diagnosis/provisioning/cloudfleet.ts';
import { classGroupOf, poolsFor } from '../../diagnosis/provisioning/pools.ts';
import {
  alternativesOf,
  canonicalKey,
  INSTANCE_TYPE,
  pinnedValues,
  requirementsOfPool,
} from '../../diagnosis/provisioning/requirements.ts';
import { effectiveRequests } from '../../diagnosis/scheduling/requests.ts';
import { MINUTE } from '../../text/duration.ts';
import { reselect, TEMPLATE_RIGHTS } from '../pods/template.ts';
import { refuse, type Remedy } from '../remedy.ts';

/** These providers label a machine `<node class group>/instance-family`. */
const FAMILY_GROUPS = new Set([
  'karpenter.k8s.aws',
  'eks.amazonaws.com',
  'karpenter.k8s.gcp',
  'karpenter.kwok.sh',
]);

function familyKeyOf(pool: NodePool | undefined, snapshot: Snapshot): string | undefined {
  if (isCloudfleet(snapshot)) return 'cfke.io/instance-family';
  const group = pool && classGroupOf(pool);
  if (group && FAMILY_GROUPS.has(group)) return `${group}/instance-family`;
  return snapshot
    .list(Nodes)
    .flatMap(({ metadata }) => Object.keys(metadata.labels))
    .find((key) => key.endsWith('/instance-family'));
}

/** `m6i.large`, `n2-standard-4` and `cpx31` start with their family, which fixes the architecture. */
function familyOf(type: string, key: string, snapshot: Snapshot): string | undefined {
  const example = snapshot
    .list(Nodes)
    .find(({ metadata: { labels } }) => labels[INSTANCE_TYPE] === type && key in labels);
  return (
    example?.metadata.labels[key] ??
    /^[a-z\d-]+(?=\.)|^[a-z\d]+(?=-)|^[a-z]+(?=\d+$)/.exec(type)?.[0]
  );
}

export const swapPinForFamily: Remedy = {
  id: 'swap-pin-for-family',
  risk: 'medium',
  title: 'Swap the instance-type pin for its family',
  needs: TEMPLATE_RIGHTS,

  plan({ link, snapshot }) {
    const pod = link.object as Pod;
    const [pinKey, type] =
      Object.entries(pod.spec.nodeSelector).find(([key]) => canonicalKey(key) === INSTANCE_TYPE) ??
      [];
    if (!pinKey || !type)
      return refuse('The pin is in a node affinity, which is for its owner to rewrite.');
    const { cpu, memory } = effectiveRequests(pod.spec);
    if (!cpu || !memory)
      return refuse(
        "Without CPU and memory requests the pod would get the family's smallest machine. Set them first.",
      );

    const key = familyKeyOf(poolsFor(pod, snapshot)[0]?.pool, snapshot);
    const family = key && familyOf(type, key, snapshot);
    if (!key || !family)
      return refuse(`Nothing shows how this provider labels the family of ${type}.`);
    const edit = reselect(pod, { [pinKey]: undefined, [key]: family }, snapshot);
    if ('refused' in edit) return edit;
    if (
      alternativesOf(edit.pod, snapshot).every((all) => pinnedValues(all, INSTANCE_TYPE).length > 0)
    )
      return refuse('A node affinity pins the instance type too.');

    const hasOtherSizes = (pool: NodePool): boolean => {
      const types = pinnedValues(requirementsOfPool(pool), INSTANCE_TYPE);
      return (
        types.length === 0 ||
        types.some((other) => other !== type && familyOf(other, key, snapshot) === family)
      );
    };
    const isHidden = isCloudfleet(snapshot) && poolsFor(pod, snapshot).length === 0;
    if (!isHidden && !poolsFor(edit.pod, snapshot).some(({ pool }) => hasOtherSizes(pool)))
      return refuse(`No NodePool allows another size of the ${family} family.`);

    const { kind, metadata } = edit.workload;
    return {
      title: `Select the ${family} family instead of ${type} in ${kind} ${metadata.name}`,
      effect: `${edit.rollout} Any ${family} size that holds their requests will then do, if the provider offers one within their other constraints.`,
      writes: edit.writes,
      clearsWithinMs: 10 * MINUTE,
    };
  },
};
