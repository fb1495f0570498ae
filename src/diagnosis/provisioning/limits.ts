import { NODE_POOL_LABEL, type NodePool } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { type Amounts, amountsOf, amountText, CORE, formatAmount, GIBIBYTE } from '../quantity.ts';
import { perSnapshot } from '../scheduling/constraint.ts';
import { isCloudfleet } from './cloudfleet.ts';
import type { Complaint } from './karpenter-events.ts';
import { smallestMachine } from './machines.ts';
import { INSTANCE_TYPE, type Match, pinnedValues } from './requirements.ts';

/** The kubelet, the system and the DaemonSets take their share of every machine. */
const RESERVED_SHARE = 0.1;
/** Few catalogues go below this, or offer less memory for each CPU. */
const SMALLEST_CPUS = 2;
const MEMORY_PER_CPU = 2 * GIBIBYTE;
const MOST_MEMORY_PER_CPU = 8 * GIBIBYTE;

/** Catalogues double from one size to the next. */
function estimatedMachine(requests: Amounts): Amounts {
  const sizeFor = (amount = 0): number => 2 ** Math.ceil(Math.log2(amount * (1 + RESERVED_SHARE)));
  const memory = sizeFor(requests.memory);
  const cpus = Math.max(
    SMALLEST_CPUS,
    sizeFor((requests.cpu ?? 0) / CORE),
    memory / MOST_MEMORY_PER_CPU,
  );
  return { ...requests, cpu: cpus * CORE, memory: Math.max(memory, cpus * MEMORY_PER_CPU) };
}

const usages = perSnapshot<Amounts, NodePool>();

function usageOf(pool: NodePool, snapshot: Snapshot): Amounts {
  const { nodes: counted, ...reported } = amountsOf(pool.status.resources);
  const nodes = snapshot
    .list(Nodes)
    .filter(({ metadata }) => metadata.labels[NODE_POOL_LABEL] === pool.metadata.name);
  const summed = (resource: string): number =>
    nodes.reduce((sum, node) => sum + (amountsOf(node.status.capacity)[resource] ?? 0), 0);
  const resources = Object.keys(pool.spec.limits ?? {});
  const used = resources.map((resource) => [resource, reported[resource] ?? summed(resource)]);
  return { ...(Object.fromEntries(used) as Amounts), nodes: counted ?? nodes.length };
}

/** One of a pool's limits, against the next machine. */
export interface Budget {
  resource: string;
  limit: number;
  used: number;
  /** What the pod itself asks for. */
  asked: number;
  /** What a whole machine that holds the pod would add. */
  machine: number;
}

export interface Arithmetic {
  budgets: Budget[];
  /** The instance type that `machine` is taken from. Otherwise it is an estimate. */
  type?: string;
}

/** Karpenter drops every instance type whose whole capacity exceeds what is left under a limit. */
export function arithmeticOf(match: Match, requests: Amounts, snapshot: Snapshot): Arithmetic {
  const { pool, wanted } = match;
  const limits = Object.entries(amountsOf(pool.spec.limits ?? {}));
  if (limits.length === 0) return { budgets: [] };
  const known = smallestMachine(pool.metadata.name, wanted, requests, snapshot);
  const machine: Amounts = { ...(known?.capacity ?? estimatedMachine(requests)), nodes: 1 };
  const usage = usages(snapshot, pool, () => usageOf(pool, snapshot));
  const budgets = limits.map(([resource, limit]) => ({
    resource,
    limit,
    used: usage[resource] ?? 0,
    asked: requests[resource] ?? 0,
    machine: machine[resource] ?? 0,
  }));
  return { budgets, type: known?.type };
}

export function isShort({ limit, used, machine }: Budget): boolean {
  return used + machine > limit;
}

/** Whatever the catalogue holds: every machine has more CPU and memory than it gives to pods. */
export function rulesOutEveryMachine({ resource, limit, used, asked }: Budget): boolean {
  const left = limit - used;
  if (resource === 'nodes') return left < 1;
  return resource === 'cpu' || resource === 'memory' ? left <= asked : left < asked;
}

/** The limit is found by arithmetic, since Karpenter names it only when no machine at all is left. */
export function explainLimit(
  match: Match,
  requests: Amounts,
  complaint: Complaint | undefined,
  snapshot: Snapshot,
): Blocker | undefined {
  const { budgets, type } = arithmeticOf(match, requests, snapshot);
  const certain = budgets.filter(rulesOutEveryMachine);
  // A limit that leaves only small machines reads as a lack of size, or of the one type that is pinned.
  const isPinned = type !== undefined && pinnedValues(match.wanted, INSTANCE_TYPE).length > 0;
  const isPlausible =
    complaint === 'offering' ? isPinned : [undefined, 'size', 'limits'].includes(complaint);
  const likely = isPlausible ? budgets.filter(isShort) : [];
  const share = ({ used, limit }: Budget): number => used / limit;
  const fullest = complaint === 'limits' ? budgets.toSorted((a, b) => share(b) - share(a)) : [];
  const reached = [certain, likely, fullest.slice(0, 1)].find(({ length }) => length > 0);
  if (!reached && complaint !== 'limits') return undefined;

  return limitReached(match.pool.metadata.name, snapshot, reached, type);
}

export function limitReached(
  pool: string,
  snapshot: Snapshot,
  reached: readonly Budget[] = [],
  type?: string,
): Blocker {
  const facts = {
    pool,
    poolKind: 'NodePool',
    cloudfleet: isCloudfleet(snapshot),
    usage: reached.map(
      ({ resource, used, limit }) =>
        `${formatAmount(resource, used)} of its ${resource} limit of ${formatAmount(resource, limit)}`,
    ),
    shortfall: reached.map(({ resource, used, limit, machine }) => {
      const needed = `${type ? `one ${type} takes` : 'a machine takes about'} ${formatAmount(resource, machine)}`;
      return `${amountText(resource, Math.max(0, limit - used))} left; ${needed}`;
    }),
  };
  return because('pool-limit-reached', facts, { root: pool });
}
