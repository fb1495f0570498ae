/** How high and how low a VerticalPodAutoscaler's cap may go. */
import { isReady } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { VerticalAutoscaler } from '../../cluster/objects/vpa.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { subjectOf } from '../../diagnosis/owners.ts';
import { type Excess, policyFor } from '../../diagnosis/provisioning/vpa.ts';
import { type Amounts, amountOf, CORE } from '../../diagnosis/quantity.ts';
import { requestsOf } from '../../diagnosis/scheduling/requests.ts';

const MOST_HALVINGS = 10;

/** A request that a Ready replica runs with. The VPA evicts a replica that is above a new cap. */
export interface InUse {
  replica: string;
  resource: string;
  amount: number;
}

/** The largest first. */
export function requestsInUse(pod: Pod, excesses: readonly Excess[], snapshot: Snapshot): InUse[] {
  const replicas = snapshot
    .list(Pods, pod.metadata.namespace)
    .filter((other) => isReady(other) && subjectOf(other) === subjectOf(pod));
  return replicas
    .flatMap(({ metadata, spec }) =>
      excesses.map(({ container, resource }) => {
        const own = spec.containers.find(({ name }) => name === container.name);
        return {
          replica: metadata.name,
          resource,
          amount: (own && requestsOf(own)[resource]) ?? 0,
        };
      }),
    )
    .sort((a, b) => b.amount - a.amount);
}

/** A cap below what the owner asked for would trade a Pending pod for one that is OOM-killed. */
export function floorOf(
  vpa: VerticalAutoscaler,
  { container, resource, original = 0 }: Excess,
): number {
  return Math.max(
    original,
    amountOf(resource, policyFor(vpa, container.name)?.minAllowed?.[resource]),
  );
}

export function capOf(vpa: VerticalAutoscaler, { container, resource }: Excess): number {
  return amountOf(resource, policyFor(vpa, container.name)?.maxAllowed?.[resource]) || Infinity;
}

/** From high to low, in powers of two, so that the plan stays the same while free room wavers. */
export function candidatesFor(
  vpa: VerticalAutoscaler,
  excesses: readonly Excess[],
  inUse: readonly InUse[],
): Amounts[] {
  return Array.from({ length: MOST_HALVINGS }, (_, halvings) =>
    Object.fromEntries(
      excesses.map((excess) => {
        const unit = excess.resource === 'cpu' ? CORE : 1;
        const step = unit * 2 ** (Math.floor(Math.log2(excess.largest / unit)) - halvings);
        const used = inUse.find(({ resource }) => resource === excess.resource)?.amount ?? 0;
        const cap = Math.min(
          capOf(vpa, excess),
          Math.max(floorOf(vpa, excess), used, Math.ceil(step)),
        );
        return [excess.resource, cap];
      }),
    ),
  );
}
