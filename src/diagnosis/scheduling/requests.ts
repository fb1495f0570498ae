import type { Container, PodSpec } from '../../cluster/objects/pod.ts';
import { type Amounts, amountsOf } from '../quantity.ts';

type Sum = Record<string, number>;

export function addTo(sum: Sum, amounts: Amounts, times = 1): Sum {
  for (const resource in amounts)
    sum[resource] = (sum[resource] ?? 0) + times * (amounts[resource] ?? 0);
  return sum;
}

function raiseTo(peak: Sum, amounts: Amounts): Sum {
  for (const resource in amounts) {
    peak[resource] = Math.max(peak[resource] ?? 0, amounts[resource] ?? 0);
  }
  return peak;
}

/** A limit without a request is the request too. The API server fills that in on pods, not on templates. */
export function requestsOf({ resources }: Pick<Container, 'resources'>): Amounts {
  return amountsOf({ ...resources.limits, ...resources.requests });
}

export function isSidecar(container: Container): boolean {
  return container.restartPolicy === 'Always';
}

/** What the scheduler reserves: the pod's busiest moment, or its pod-level requests, plus overhead. */
export function effectiveRequests(spec: PodSpec): Amounts {
  const running: Sum = {};
  const starting: Sum = {};
  for (const container of spec.initContainers) {
    if (isSidecar(container)) addTo(running, requestsOf(container));
    else raiseTo(starting, addTo({ ...running }, requestsOf(container)));
  }
  for (const container of spec.containers) addTo(running, requestsOf(container));
  raiseTo(running, starting);
  if (spec.resources) Object.assign(running, amountsOf(spec.resources.requests));
  return addTo(running, amountsOf(spec.overhead));
}
