import { Nodes } from '../../cluster/objects/node.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Container, Pod } from '../../cluster/objects/pod.ts';
import { type VerticalAutoscaler, VerticalAutoscalers } from '../../cluster/objects/vpa.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { ownerOf, workloadNameOf } from '../owners.ts';
import { type Amounts, amountsOf, amountText, formatAmount } from '../quantity.ts';
import { nodesThatFit } from '../scheduling/fit.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { schedulerWords } from './first-step.ts';
import { knownMachines } from './machines.ts';

/** A request that a VerticalPodAutoscaler set, and that keeps the pod off every node. */
export interface Excess {
  container: Container;
  resource: string;
  amount: number;
  /** What the workload's own template asks for. */
  original: number | undefined;
  /** The most that any node could give. */
  largest: number;
}

export interface Inflation {
  name: string;
  /** Undefined when only the pod's annotation names it. */
  vpa: VerticalAutoscaler | undefined;
  excesses: Excess[];
  exceedsNodes: boolean;
}

/** Below this factor, a pod that lacks room is the cluster's problem more than the autoscaler's. */
const TELLING_GROWTH = 2;

type Policy = NonNullable<
  VerticalAutoscaler['spec']['resourcePolicy']
>['containerPolicies'][number];

/** A container's own policy replaces the wildcard one whole. */
export function policyFor(
  vpa: VerticalAutoscaler | undefined,
  container: string,
): Policy | undefined {
  const policies = vpa?.spec.resourcePolicy?.containerPolicies ?? [];
  const named = (name: string): Policy | undefined =>
    policies.find((each) => each.containerName === name);
  return named(container) ?? named('*');
}

function targetFor(vpa: VerticalAutoscaler | undefined, container: string): Amounts {
  const all = vpa?.status.recommendation.containerRecommendations;
  return amountsOf(all?.find(({ containerName }) => containerName === container)?.target ?? {});
}

/** The same pod with other requests. */
export function resized(
  pod: Pod,
  excesses: readonly Excess[],
  amountOf: (excess: Excess) => number,
): Pod {
  const containers = pod.spec.containers.map((container) => {
    const requests = { ...container.resources.requests };
    for (const excess of excesses.filter((each) => each.container === container)) {
      requests[excess.resource] = formatAmount(excess.resource, amountOf(excess));
    }
    return { ...container, resources: { ...container.resources, requests } };
  });
  return { ...pod, spec: { ...pod.spec, containers } };
}

/** The autoscaler that sets the requests of a pod, or of a workload's pods. */
export function resizerOf(object: KubeObject, snapshot: Snapshot): VerticalAutoscaler | undefined {
  const { kind, name } = workloadNameOf(object);
  return snapshot
    .list(VerticalAutoscalers, object.metadata.namespace)
    .find(
      ({ spec: { targetRef, updatePolicy } }) =>
        targetRef.kind === kind && targetRef.name === name && updatePolicy.updateMode !== 'Off',
    );
}

export function inflationOf(pod: Pod, snapshot: Snapshot): Inflation | undefined {
  const { annotations, namespace } = pod.metadata;
  // Only this annotation shows a change. `vpaObservedContainers` is on every pod that a VPA watches.
  const [, named, changes = ''] =
    /updated by (\S+?): (.*)/s.exec(annotations.vpaUpdates ?? '') ?? [];
  const vpa = named
    ? snapshot.get(VerticalAutoscalers, named, namespace)
    : resizerOf(pod, snapshot);
  const name = named ?? vpa?.metadata.name;
  if (!name) return undefined;

  const template = ownerOf(pod, snapshot)?.spec.template.spec.containers;
  const machines = snapshot.memo(knownMachines);
  const raised = ['cpu', 'memory'].flatMap((resource): Excess[] => {
    const asks = (container: Container): number =>
      amountsOf(container.resources.requests)[resource] ?? 0;
    const [container] = pod.spec.containers.toSorted((a, b) => asks(b) - asks(a));
    if (!container) return [];
    const amount = asks(container);
    const written = template?.find((each) => each.name === container.name);
    const original = written && asks(written);
    const wasSet = named
      ? changes.includes(`${resource} request`) || changes.includes(`${resource} capped`)
      : targetFor(vpa, container.name)[resource] === amount;
    const largest = Math.max(0, ...machines.map(({ room }) => room[resource] ?? 0));
    return wasSet && amount > (original ?? 0)
      ? [{ container, resource, amount, original, largest }]
      : [];
  });

  const total = effectiveRequests(pod.spec);
  const impossible = raised.filter(({ resource, largest }) => (total[resource] ?? 0) > largest);
  const seesNodes = snapshot.list(Nodes).length > 0;
  if (impossible.length > 0 && seesNodes)
    return { name, vpa, excesses: impossible, exceedsNodes: true };

  const excesses = raised.filter(
    ({ amount, original = Infinity }) => amount >= original * TELLING_GROWTH,
  );
  const asWritten = resized(pod, excesses, ({ original = 0 }) => original);
  const isToBlame = seesNodes
    ? excesses.length > 0 && nodesThatFit(asWritten, snapshot).length > 0
    : excesses.some(({ resource }) => schedulerWords(pod).includes(`Insufficient ${resource}`));
  return isToBlame ? { name, vpa, excesses, exceedsNodes: false } : undefined;
}

/** For a pod that fits no node: whether a VerticalPodAutoscaler made it so. */
export function explainInflatedRequest(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const inflation = inflationOf(pod, snapshot);
  if (!inflation) return undefined;
  const { name, vpa, excesses, exceedsNodes } = inflation;
  const capOf = ({ container, resource }: Excess): number | undefined =>
    amountsOf(policyFor(vpa, container.name)?.maxAllowed ?? {})[resource];

  const facts = {
    vpa: name,
    pod: pod.metadata.name,
    exceedsNodes,
    raised: excesses.map((excess) => {
      const { container, resource, amount, original } = excess;
      const from = original ? ` from ${formatAmount(resource, original)}` : '';
      return `${resource} request of container ${container.name}${from} to ${formatAmount(resource, amount)}`;
    }),
    largest: excesses
      .flatMap(({ resource, largest }) => (largest > 0 ? amountText(resource, largest) : []))
      .join(', '),
    caps:
      vpa &&
      excesses
        .flatMap((excess) => {
          const cap = capOf(excess);
          return cap === undefined ? [] : amountText(excess.resource, cap);
        })
        .join(', '),
    capped: vpa && excesses.every((excess) => (capOf(excess) ?? Infinity) <= excess.largest),
  };
  const verdict = because('vpa-inflated-request', facts, {
    root: `${pod.metadata.namespace}/${name}`,
  });
  return vpa ? waitingOn(vpa, { explain: () => verdict }) : verdict;
}
