import type { Requirement } from '../../cluster/objects/fields.ts';
import type { NodePool } from '../../cluster/objects/karpenter.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { listed } from '../../text/phrases.ts';
import { because, type Blocker } from '../blocker.ts';
import { amountOf, amountText, amountTexts, holds } from '../quantity.ts';
import { requirementText } from '../scheduling/node-labels.ts';
import { isCloudfleet } from './cloudfleet.ts';
import type { Request } from './constraints.ts';
import { knownMachines, type Machine } from './machines.ts';
import { matchesOf } from './pools.ts';
import { INSTANCE_TYPE, pinnedValues, requirementsOfPool } from './requirements.ts';

function allRequirements({ wanted, pool }: Request): Requirement[] {
  return [...wanted, ...(pool ? requirementsOfPool(pool) : [])];
}

/** Providers label a machine with its cores, and with its memory in MiB. */
const SIZE_LABEL = /^karpenter\.(?:k8s\.aws|azure\.com)\/(?:instance|sku)-(cpu|memory)$/;

/** The system keeps part of every machine, so one of exactly the requested size is too small too. */
export function outgrowsSizeLabels(request: Request): boolean {
  return allRequirements(request).some(({ key, operator, values }) => {
    const resource = SIZE_LABEL.exec(key)?.[1];
    if (!resource || (operator !== 'In' && operator !== 'Lt')) return false;
    const most = Math.max(...values.map(Number)) - (operator === 'Lt' ? 1 : 0);
    const ceiling = amountOf(resource, resource === 'cpu' ? most : `${most}Mi`);
    return ceiling > 0 && (request.requests[resource] ?? 0) >= ceiling;
  });
}

/** The only instance types that the pod and the pool leave, where they name any. */
function allowedTypes(request: Request): string[] {
  return pinnedValues(allRequirements(request), INSTANCE_TYPE);
}

/** Karpenter's default for what a hypervisor keeps. It plans with that, and not with what nodes show. */
const ASSUMED_MEMORY_OVERHEAD = 0.075;

/** Whether nodes show that every allowed type is too small. */
export function outgrowsAllowedTypes(request: Request, snapshot: Snapshot): boolean {
  const { requests, refusal } = request;
  const types = allowedTypes(request);
  // Where Karpenter has spoken, its own words say whether the margin matters.
  const margin = refusal ? 0 : ASSUMED_MEMORY_OVERHEAD;
  const isTooSmall = ({ room, capacity }: Machine): boolean =>
    !holds({ ...room, memory: (room.memory ?? 0) - (capacity.memory ?? 0) * margin }, requests);
  const machines = snapshot.memo(knownMachines);
  return (
    types.length > 0 &&
    types.every((type) => machines.some((machine) => machine.type === type && isTooSmall(machine)))
  );
}

/** `daemonset overhead={"cpu":"100m","pods":"2"}`, which Karpenter reports up to 1.4. */
function daemonOverheadIn(refusal: string): string[] {
  const overhead = /daemonset overhead=\{([^}]*)\}/.exec(refusal)?.[1] ?? '';
  return [...overhead.matchAll(/"(cpu|memory|pods)":"([^"]+)"/g)].map(
    ([, resource, quantity]) => `${quantity} ${resource}`,
  );
}

/** The requirements that say which machines a pool may have. */
export function sizingOf(pool: NodePool): Requirement[] {
  return requirementsOfPool(pool).filter(({ key }) => /\/(?:instance|sku)-/.test(key));
}

/** Pools of GPUs and the like are tainted, and a pod without the toleration is left with the others. */
function barredFrom({ pod, requests }: Request, snapshot: Snapshot): string | undefined {
  const devices = Object.keys(requests).flatMap((resource) => resource.split('/')[1] ?? []);
  if (devices.length === 0) return undefined;
  return matchesOf(pod, snapshot)
    .filter(
      ({ conflicts }) => conflicts.length > 0 && conflicts.every(({ type }) => type === 'taint'),
    )
    .map(
      ({ pool, conflicts }) =>
        `${pool.metadata.name}: ${listed(conflicts.map(({ text }) => text))}`,
    )
    .find((text) => devices.some((device) => text.includes(device)));
}

export function explainOversize(request: Request, snapshot: Snapshot): Blocker {
  const { pod, pool, requests } = request;
  const types = allowedTypes(request);
  const real = snapshot
    .memo(knownMachines)
    .find(({ type = '', room }) => types.includes(type) && holds(room, requests));
  const sizing = (pool ? sizingOf(pool) : []).filter(({ key }) => key !== INSTANCE_TYPE);
  return because('request-exceeds-instances', {
    pod: pod.metadata.name,
    podNs: pod.metadata.namespace,
    pool: pool?.metadata.name,
    need: listed(amountTexts(requests), Infinity),
    daemons: daemonOverheadIn(request.refusal),
    types,
    barred: barredFrom(request, snapshot),
    sizing: sizing.map(requirementText),
    real: real && `${amountText('memory', real.room.memory ?? 0)} to spare`,
    cloudfleet: isCloudfleet(snapshot),
  });
}
