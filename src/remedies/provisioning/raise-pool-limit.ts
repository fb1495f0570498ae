import { NodePools } from '../../cluster/objects/karpenter.ts';
import { isCloudfleet } from '../../diagnosis/provisioning/cloudfleet.ts';
import {
  arithmeticOf,
  type Budget,
  isShort,
  rulesOutEveryMachine,
} from '../../diagnosis/provisioning/limits.ts';
import { matchOf } from '../../diagnosis/provisioning/requirements.ts';
import { type Amounts, CORE, formatAmount, GIBIBYTE } from '../../diagnosis/quantity.ts';
import { effectiveRequests } from '../../diagnosis/scheduling/requests.ts';
import { MINUTE } from '../../text/duration.ts';
import { listed } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { podBehind } from '../pods/stuck-pod.ts';
import { amountsLine, editedAmounts } from '../typed-amounts.ts';

/** A pool that keeps filling up has a runaway workload, which a higher limit would only pay for. */
const MOST_RAISES = 3;
/** Catches a slipped digit or unit in a typed limit. */
const MOST_GROWTH = 2;

function enoughFor({ resource, used, machine }: Budget): number {
  const step = resource === 'cpu' ? CORE : /memory|storage/.test(resource) ? GIBIBYTE : 1;
  return Math.ceil((used + machine) / step) * step;
}

function faultIn(limits: Amounts, short: readonly Budget[]): string | undefined {
  for (const budget of short) {
    const { resource } = budget;
    const limit = limits[resource] ?? 0;
    const shown = `A ${resource} limit of ${formatAmount(resource, limit)}`;
    if (limit <= budget.limit) return `${shown} is no more than the pool has now.`;
    if (rulesOutEveryMachine({ ...budget, limit }))
      return `${shown} still leaves no room for a whole machine that holds the pod.`;
    if (limit > Math.max(budget.limit * MOST_GROWTH, enoughFor(budget)))
      return `${shown} is more than twice the present one. Make a change of that size by hand.`;
  }
  return undefined;
}

export const raisePoolLimit: Remedy = {
  id: 'raise-pool-limit',
  risk: 'medium',
  title: "Raise the NodePool's limit by one machine",
  needs: [{ kind: NodePools, verb: 'patch' }],

  plan(situation) {
    const { link, snapshot, earlierRuns } = situation;
    if (isCloudfleet(snapshot))
      return refuse(
        "Cloudfleet overwrites edits to a NodePool. Raise the Fleet's limit in its console.",
      );
    const pod = podBehind(situation);
    const pool =
      link.object.kind === 'NodePool' && snapshot.get(NodePools, link.object.metadata.name);
    if (!pod || !pool) return refuse('The NodePool cannot be read.');
    if (earlierRuns >= MOST_RAISES)
      return refuse(
        `The limit was raised ${earlierRuns} times for this incident. Find out what keeps growing.`,
      );

    const requests = effectiveRequests(pod.spec);
    const { budgets, type } = arithmeticOf(matchOf(pod, pool, snapshot), requests, snapshot);
    const short = budgets.filter(isShort);
    if (short.length === 0)
      return refuse(
        'No node shows the size of a machine that this pool would make, so the right limit is unknown.',
      );
    const closed = short.find(({ limit }) => limit === 0);
    if (closed)
      return refuse(
        `Its ${closed.resource} limit is 0, which is how a pool is switched off on purpose.`,
      );

    // Launches side by side can overshoot a limit, but not by this much.
    const lowered = short.find(({ used, limit }) => used > limit * MOST_GROWTH);
    if (lowered)
      return refuse(
        `The pool uses more than twice its ${lowered.resource} limit, so that was probably lowered on purpose.`,
      );

    const proposed = Object.fromEntries(
      short.map((budget) => [budget.resource, enoughFor(budget)]),
    );
    const input = { label: 'New limits', value: situation.input ?? amountsLine(proposed) };
    const limits = editedAmounts(proposed, situation.input);
    if (typeof limits === 'string') return refuse(limits, input);
    const fault = faultIn(limits, short);
    if (fault) return refuse(fault, input);

    const shown = (resource: string): string => formatAmount(resource, limits[resource] ?? 0);
    const raises = short.map(
      ({ resource, limit }) =>
        `${resource} limit from ${formatAmount(resource, limit)} to ${shown(resource)}`,
    );
    const fitsKnown =
      type && short.every((budget) => !isShort({ ...budget, limit: limits[budget.resource] ?? 0 }));
    const room = fitsKnown
      ? `That leaves room for one more ${type}, which holds the pod.`
      : 'That leaves room for one more machine, if the pool has a type of that size.';
    return {
      title: `Raise NodePool ${pool.metadata.name}'s ${listed(raises)}`,
      effect: `${room} It costs money for as long as it runs, and lowering the limit again does not remove it.`,
      input,
      writes: [
        patch(
          pool,
          snapshot,
          ...short.map(({ resource }) => ({
            path: ['spec', 'limits', resource],
            to: shown(resource),
          })),
        ),
      ],
      clearsWithinMs: 10 * MINUTE,
    };
  },
};
