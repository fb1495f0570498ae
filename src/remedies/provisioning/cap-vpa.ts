import { controllerOf, namesOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import { type VerticalAutoscaler, VerticalAutoscalers } from '../../cluster/objects/vpa.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { groupBy } from '../../diagnosis/indexes.ts';
import { type Excess, inflationOf, policyFor, resized } from '../../diagnosis/provisioning/vpa.ts';
import { type Amounts, formatAmount } from '../../diagnosis/quantity.ts';
import { nodesThatFit } from '../../diagnosis/scheduling/fit.ts';
import { MINUTE } from '../../text/duration.ts';
import { listed, plural } from '../../text/phrases.ts';
import { replacerOf } from '../pods/recreate-pod.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import type { Segment } from '../writes/fields.ts';
import { patch } from '../writes/patch.ts';
import type { Wait } from '../writes/wait.ts';
import { targetOf } from '../writes/write.ts';
import { podBehind } from '../pods/stuck-pod.ts';
import { amountsLine, editedAmounts } from '../typed-amounts.ts';
import { candidatesFor, capOf, floorOf, requestsInUse } from './vpa-caps.ts';

/** The recommender runs once a minute. */
const NEW_TARGET_WITHIN_MS = 3 * MINUTE;
/** Keeps the diff readable. The VPA's updater, or a second run, replaces the rest. */
const MOST_PODS = 20;

/** The edit goes into the container's own policy, which must inherit what the wildcard said. */
function policyEdits(
  vpa: VerticalAutoscaler,
  excesses: readonly Excess[],
  caps: Amounts,
): { path: Segment[]; to: unknown }[] {
  const lowered = excesses.filter((excess) => caps[excess.resource] !== capOf(vpa, excess));
  return [...groupBy(lowered, ({ container }) => container.name)].flatMap(
    ([containerName, own]) => {
      const path = ['spec', 'resourcePolicy', 'containerPolicies', { where: { containerName } }];
      const maxAllowed = own.map(
        ({ resource }) => [resource, formatAmount(resource, caps[resource] ?? 0)] as const,
      );
      const policy = policyFor(vpa, containerName);
      if (policy?.containerName === containerName)
        return maxAllowed.map(([resource, to]) => ({
          path: [...path, 'maxAllowed', resource],
          to: to as unknown,
        }));
      const to = {
        ...policy,
        containerName,
        maxAllowed: { ...policy?.maxAllowed, ...Object.fromEntries(maxAllowed) },
      };
      return [{ path, to }];
    },
  );
}

function newTarget(
  vpa: VerticalAutoscaler,
  excesses: readonly Excess[],
  caps: Amounts,
  snapshot: Snapshot,
): Wait {
  const until = excesses.map(({ container, resource }) => ({
    path: [
      'status',
      'recommendation',
      'containerRecommendations',
      { where: { containerName: container.name } },
      'target',
      resource,
    ],
    atMost: formatAmount(resource, caps[resource] ?? 0),
  }));
  return { type: 'wait', target: targetOf(vpa, snapshot), until, withinMs: NEW_TARGET_WITHIN_MS };
}

export const capVpa: Remedy = {
  id: 'cap-vpa',
  risk: 'medium',
  title: 'Cap the VerticalPodAutoscaler, then recreate the pod',
  needs: [
    { kind: VerticalAutoscalers, verb: 'patch' },
    { kind: Pods, verb: 'delete' },
  ],

  plan(situation) {
    const { snapshot, stuck } = situation;
    const pod = podBehind(situation);
    const { vpa, excesses = [] } = (pod && inflationOf(pod, snapshot)) ?? {};
    if (!pod || !vpa) return refuse('The VerticalPodAutoscaler cannot be read.');
    if (excesses.some(({ largest }) => largest === 0))
      return refuse('No node can be seen, so the right cap is unknown.');
    const replacer = replacerOf(pod, snapshot);
    if ('refused' in replacer) return replacer;

    const homes = (caps: Amounts): string[] =>
      namesOf(
        nodesThatFit(
          resized(pod, excesses, ({ resource }) => caps[resource] ?? 0),
          snapshot,
        ),
      );
    const inUse = requestsInUse(pod, excesses, snapshot);
    const candidates = [inUse, []].flatMap((kept) => candidatesFor(vpa, excesses, kept));
    const proposed = candidates.find((caps) => homes(caps).length > 0) ?? candidates.at(-1) ?? {};
    const input = {
      label: 'The most that it may request (maxAllowed)',
      value: situation.input ?? amountsLine(proposed),
    };
    const caps = editedAmounts(proposed, situation.input);
    if (typeof caps === 'string') return refuse(caps, input);

    const low = excesses.find((excess) => (caps[excess.resource] ?? 0) < floorOf(vpa, excess));
    if (low) {
      const floor = formatAmount(low.resource, floorOf(vpa, low));
      return refuse(
        `The ${low.resource} cap must be at least ${floor}, to meet minAllowed and the workload's own request.`,
        input,
      );
    }
    const nodes = homes(caps);
    if (nodes.length === 0)
      return refuse(`With ${amountsLine(caps)} the pod would still fit no node.`, input);

    const edits = policyEdits(vpa, excesses, caps);
    const cut =
      edits.length > 0 && inUse.find(({ resource, amount }) => amount > (caps[resource] ?? 0));
    const warning = cut
      ? `${cut.replica} runs with ${formatAmount(cut.resource, cut.amount)} of ${cut.resource}, and the cap would cut that too. `
      : '';
    if (cut && !situation.input?.trim())
      return refuse(`${warning}Only its owner can say whether less would do.`, input);

    const isAlike = (other: Pod): boolean =>
      other.kind === 'Pod' &&
      !other.spec.nodeName &&
      controllerOf(other)?.uid === controllerOf(pod)?.uid;
    const pods = [...new Set([pod, ...(stuck as readonly Pod[]).filter(isAlike)])]
      .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
      .slice(0, MOST_PODS);
    const capping =
      edits.length > 0 ? `Cap ${vpa.metadata.name} at` : `Let ${vpa.metadata.name} settle at`;
    return {
      title: `${capping} ${amountsLine(caps)}, then recreate ${plural(pods.length, 'Pending pod')}`,
      effect: `${warning}Nothing is deleted until the new target shows. One such pod fits ${listed(nodes)}. If it really needs more than the cap, it may be throttled or OOM-killed.`,
      input,
      writes: [
        ...(edits.length > 0 ? [patch(vpa, snapshot, ...edits)] : []),
        newTarget(vpa, excesses, caps, snapshot),
        ...pods.map((each) => deletion(each, snapshot, { toRemake: true, unscheduled: true })),
      ],
      irreversible: true,
    };
  },
};
