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
import { classGroupOf } from './pools.ts';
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

/** A label that the pool puts on all its nodes rules none of them out. */
function pinsOf({ wanted, pool }: Request): Requirement[] {
  const given = pool?.spec.template.metadata.labels ?? {};
  return wanted.filter(({ key }) => key !== OS && key !== NODE_POOL_LABEL && !(key in given));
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
export function explainCombination(
  request: Request,
  isTopology: boolean,
  snapshot: Snapshot,
): Blocker | undefined {
  const { pod, pool, refusal } = request;
  const own = [...(isTopology ? spreadingOf(pod) : []), ...pinsOf(request).map(wantText)];
  if (own.length === 0) return undefined;
  const isRelevant = (key: string): boolean =>
    isTopology ? key === ZONE || key === REGION : key !== OS && key !== ARCH;
  const ofPool = (pool?.spec.template.spec.requirements ?? [])
    .filter(({ key }) => isRelevant(key))
    .map((each) => `the pool's ${requirementText(each)}`);
  // On AWS a zone is on offer only if the node class selects a subnet in it.
  const zones = pool && classGroupOf(pool) === 'karpenter.k8s.aws' ? request.wanted : [];
  return because('constraints-leave-no-machine', {
    emptyZones: pinnedValues(unproven(zones, snapshot), ZONE),
    pool: pool?.metadata.name,
    constraints: listed([...own, ...ofPool], MOST_CONSTRAINTS),
    confirmed: refusal !== '',
    refusal,
  });
}
