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

/** Replicas share these parts of their specs, and a watched pod outlasts many checks. */
const PARTS = ['initContainers', 'resources', 'overhead'] as const;
const known = new WeakMap<PodSpec['containers'], { spec: PodSpec; requests: Amounts }>();

/** What the scheduler reserves: the pod's busiest moment, or its pod-level requests, plus overhead. */
export function effectiveRequests(spec: PodSpec): Amounts {
  const last = known.get(spec.containers);
  if (last && PARTS.every((part) => last.spec[part] === spec[part])) return last.requests;
  const requests = addUp(spec);
  known.set(spec.containers, { spec, requests });
  return requests;
}

function addUp(spec: PodSpec): Amounts {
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
