import type { Requirement } from '../../cluster/objects/fields.ts';
import { NODE_POOL_LABEL, type NodePool } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { listed } from '../../text/phrases.ts';
import { because, type Blocker } from '../blocker.ts';
import type { Amounts } from '../quantity.ts';
import { requirementText } from '../scheduling/node-labels.ts';
import { meets } from '../selectors.ts';
import { isCloudfleet } from './cloudfleet.ts';
import { amountText, amountTexts, holds, knownMachines, type Machine } from './machines.ts';
import {
  ARCH,
  INSTANCE_TYPE,
  OS,
  pinnedValues,
  REGION,
  requirementsOfPool,
  wantText,
  ZONE,
} from './requirements.ts';

/** A pod's wish for a machine, and Karpenter's answer. The pool is unknown where pools are hidden. */
export interface Request {
  pod: Pod;
  requests: Amounts;
  wanted: readonly Requirement[];
  pool?: NodePool;
  refusal: string;
}

const HOSTNAME = 'kubernetes.io/hostname';
const LOCATION = /\/(?:zone|zone-id|region|subregion)$/;

function valuesOnNodes(key: string, snapshot: Snapshot, type?: readonly string[]): string[] {
  const values = snapshot
    .list(Nodes)
    .map(({ metadata }) => metadata.labels)
    .filter((labels) => !type || type.includes(labels[INSTANCE_TYPE] ?? ''))
    .flatMap((labels) => labels[key] ?? []);
  return [...new Set(values)].sort();
}

/** The requirements that no node meets. A node that meets one proves that it can be met. */
function unproven(requirements: readonly Requirement[], snapshot: Snapshot): Requirement[] {
  const nodes = snapshot.list(Nodes);
  return requirements.filter(
    (each) => each.key !== OS && !nodes.some(({ metadata }) => meets(metadata.labels, each)),
  );
}

/** Locations that the pool names and the cluster's nodes are not in. */
export function foreignLocations(pool: NodePool, snapshot: Snapshot): Requirement[] {
  const locations = pool.spec.template.spec.requirements.filter(({ key }) => LOCATION.test(key));
  return unproven(locations, snapshot);
}

/** A pool whose own requirements leave no instance type, whatever the pod. */
export function explainEmptyPool(pool: NodePool, confirmed: boolean, snapshot: Snapshot): Blocker {
  const locations = foreignLocations(pool, snapshot);
  const all = pool.spec.template.spec.requirements.filter(({ key }) => key !== OS);
  // The narrowest kinds of requirement first, since only three are shown.
  const isBroad = ({ key }: Requirement): number => Number(/arch$|capacity-type$/.test(key));
  const suspects = locations.length > 0 ? locations : all.sort((a, b) => isBroad(a) - isBroad(b));
  return because('pool-matches-no-instance', {
    pool: pool.metadata.name,
    confirmed,
    suspects: suspects.map(requirementText),
    location: locations.length > 0,
    inUse: locations.flatMap(({ key }) => valuesOnNodes(key, snapshot)),
    cloudfleet: isCloudfleet(snapshot),
  });
}

function pinsOf({ wanted }: Request): Requirement[] {
  return wanted.filter(({ key }) => key !== OS && key !== NODE_POOL_LABEL);
}

function spreadingOf({ spec }: Pod): string[] {
  const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const over = (name: string, terms: readonly { topologyKey: string }[] = []): string[] =>
    terms
      // Every new node is a host of its own, so keeping apart by host never stands in its way.
      .filter(({ topologyKey }) => topologyKey !== HOSTNAME || name === 'pod affinity')
      .map(({ topologyKey }) => `${name} over ${topologyKey}`);
  const strict = spec.topologySpreadConstraints.filter(
    ({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway',
  );
  return [
    ...over('pod anti-affinity', podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
    ...over('pod affinity', podAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
    ...over('topology spread', strict),
  ];
}

export function explainPinnedType(request: Request, snapshot: Snapshot): Blocker | undefined {
  const types = pinnedValues(request.wanted, INSTANCE_TYPE);
  if (types.length === 0) return undefined;
  const ofPool = request.pool ? requirementsOfPool(request.pool) : [];
  const narrowing = ofPool.filter(
    ({ key }) => LOCATION.test(key) || /\/instance-(?!type)/.test(key),
  );
  const own = pinsOf(request).filter(({ key }) => key !== INSTANCE_TYPE);
  return because('instance-type-not-offered', {
    pool: request.pool?.metadata.name,
    types,
    others: [
      ...own.map(wantText),
      ...narrowing.map((each) => `the pool's ${requirementText(each)}`),
    ],
    confirmed: request.refusal !== '',
    seenIn: valuesOnNodes(ZONE, snapshot, types),
  });
}

const MOST_CONSTRAINTS = 5;

/** Constraints that can each be met, but not by one machine. */
export function explainCombination(request: Request, isTopology: boolean): Blocker | undefined {
  const { pod, pool, refusal } = request;
  const own = [...(isTopology ? spreadingOf(pod) : []), ...pinsOf(request).map(wantText)];
  if (own.length === 0) return undefined;
  const isRelevant = (key: string): boolean =>
    isTopology ? key === ZONE || key === REGION : key !== OS && key !== ARCH;
  const ofPool = (pool?.spec.template.spec.requirements ?? [])
    .filter(({ key }) => isRelevant(key))
    .map((each) => `the pool's ${requirementText(each)}`);
  return because('constraints-leave-no-machine', {
    pool: pool?.metadata.name,
    constraints: listed([...own, ...ofPool], MOST_CONSTRAINTS),
    confirmed: refusal !== '',
    refusal,
  });
}

/** The only instance types that the pod and the pool leave, where they name any. */
function allowedTypes({ wanted, pool }: Request): string[] {
  return pinnedValues([...wanted, ...(pool ? requirementsOfPool(pool) : [])], INSTANCE_TYPE);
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
  return [...overhead.matchAll(/"(cpu|memory)":"([^"]+)"/g)].map(
    ([, resource, quantity]) => `${quantity} ${resource}`,
  );
}

export function explainOversize(request: Request, snapshot: Snapshot): Blocker {
  const { pod, pool, requests } = request;
  const types = allowedTypes(request);
  const real = snapshot
    .memo(knownMachines)
    .find(({ type = '', room }) => types.includes(type) && holds(room, requests));
  const sizing = (pool ? requirementsOfPool(pool) : []).filter(({ key }) =>
    /\/(?:instance|sku)-(?!type)/.test(key),
  );
  return because('request-exceeds-instances', {
    pod: pod.metadata.name,
    podNs: pod.metadata.namespace,
    pool: pool?.metadata.name,
    need: listed(amountTexts(requests), Infinity),
    daemons: daemonOverheadIn(request.refusal),
    types,
    sizing: sizing.map(requirementText),
    real: real && `${amountText('memory', real.room.memory ?? 0)} to spare`,
    cloudfleet: isCloudfleet(snapshot),
  });
}
