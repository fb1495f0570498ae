import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { type Container, isFinished, type Pod, type PodSpec } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOn } from '../indexes.ts';
import { type Amounts, amountsOf, formatAmount } from '../quantity.ts';
import { type Constraint, lazily, perSnapshot } from './constraint.ts';
import type { Moves } from './moves.ts';
import { addTo, effectiveRequests, isSidecar } from './requests.ts';

export interface Room {
  allocatable: Amounts;
  requested: Amounts;
  /** Those that hold their requests, which a Terminating pod still does. */
  pods: readonly Pod[];
}

const rooms = perSnapshot<Room, Node>();

export function roomOn(node: Node, snapshot: Snapshot, moves?: Moves): Room {
  return (
    moves?.rooms.get(node) ??
    rooms(snapshot, node, () => ({
      allocatable: amountsOf(node.status.allocatable),
      ...loadOf(podsOn(node.metadata.name, snapshot)),
    }))
  );
}

type Load = Omit<Room, 'allocatable'>;

/** A node's list of pods stays the same from check to check until one of them changes. */
const loads = new WeakMap<readonly Pod[], Load>();

function loadOf(bound: readonly Pod[]): Load {
  const known = loads.get(bound);
  if (known) return known;
  const pods = bound.filter((pod) => !isFinished(pod));
  const requested = pods.reduce((sum, pod) => addTo(sum, effectiveRequests(pod.spec)), {});
  loads.set(bound, { requested, pods });
  return { requested, pods };
}

export function freeOn(node: Node, resource: string, snapshot: Snapshot, moves?: Moves): number {
  const { allocatable, requested } = roomOn(node, snapshot, moves);
  return Math.max(0, (allocatable[resource] ?? 0) - (requested[resource] ?? 0));
}

export function roomConstraints(spec: PodSpec, snapshot: Snapshot, moves?: Moves): Constraint[] {
  const requests = Object.entries(effectiveRequests(spec)).filter(([, amount]) => amount > 0);
  return [
    ...requests.flatMap(([resource, amount]) =>
      resourceConstraints(resource, amount, snapshot, moves),
    ),
    ...hostPortsOf(spec).map((port) => portConstraint(port, snapshot, moves)),
    slotConstraint(snapshot, moves),
  ];
}

type Reading = (node: Node, at?: number) => number;
type Gauge = Record<'total' | 'free', Reading>;

const gauges = perSnapshot<Gauge>();

/** Nearly every workload asks for a different amount, so each makes its own pass over the nodes. */
function gaugeOf(resource: string, snapshot: Snapshot, moves?: Moves): Gauge {
  const tabulated = (read: (node: Node) => number): Reading => {
    const column = lazily(() => Float64Array.from(snapshot.list(Nodes), read));
    return (node, at) => (at === undefined ? read(node) : (column()[at] ?? 0));
  };
  return {
    total: tabulated((node) => roomOn(node, snapshot, moves).allocatable[resource] ?? 0),
    free: tabulated((node) => freeOn(node, resource, snapshot, moves)),
  };
}

const BUILT_IN = new Set(['cpu', 'memory', 'ephemeral-storage']);

/** A node fails at most one of these: it has no such resource, too little in all, or too little left. */
function resourceConstraints(
  resource: string,
  amount: number,
  snapshot: Snapshot,
  moves?: Moves,
): Constraint[] {
  const shown = (value: number): string => formatAmount(resource, value);
  const { total, free } = moves
    ? gaugeOf(resource, snapshot, moves)
    : gauges(snapshot, resource, () => gaugeOf(resource, snapshot));
  const lower = (node: Node): string => `lower the ${resource} request to ${shown(free(node))}`;
  const wants = `${shown(amount)} ${resource}`;
  const shared = { key: `${resource}=${amount}`, wants, subject: resource };
  const isDevice = !BUILT_IN.has(resource);

  const size: Constraint = {
    ...shared,
    type: 'size',
    allows: (node, at) => total(node, at) >= amount || (isDevice && total(node, at) === 0),
    lack: (node) => `has only ${shown(total(node))} ${resource} allocatable`,
    change: (node) => `${free(node) > 0 ? `${lower(node)}, or ` : ''}add a larger node`,
    shortfall: (node, at) => 1 - total(node, at) / amount,
  };
  const room: Constraint = {
    ...shared,
    type: 'room',
    allows: (node, at) => free(node, at) >= amount || total(node, at) < amount,
    lack: (node) => `has ${shown(free(node))} of ${shown(total(node))} ${resource} free`,
    change: (node) =>
      `free ${shown(amount - free(node))} ${resource} on ${node.metadata.name}` +
      (free(node) > 0 ? `, or ${lower(node)}` : ''),
    shortfall: (node, at) => 1 - free(node, at) / amount,
  };
  if (!isDevice) return [size, room];
  const device: Constraint = {
    ...shared,
    type: 'device',
    key: resource,
    allows: (node, at) => total(node, at) > 0,
    lack: () => `offers no ${resource}`,
    change: () => `make a node offer ${resource}`,
  };
  return [device, size, room];
}

function slotConstraint(snapshot: Snapshot, moves?: Moves): Constraint {
  return {
    type: 'slots',
    key: '',
    wants: 'a free pod slot',
    allows(node) {
      const { pods, allocatable } = roomOn(node, snapshot, moves);
      return pods.length < (allocatable.pods ?? Infinity);
    },
    lack(node) {
      const { pods, allocatable } = roomOn(node, snapshot, moves);
      return `is at its pod limit, with ${pods.length} of ${allocatable.pods} pods`;
    },
    change: (node) => `move a pod off ${node.metadata.name}, or raise its maxPods`,
  };
}

interface HostPort {
  /** Such as `443/TCP`. */
  port: string;
  address: string;
}

const ANY_ADDRESS = '0.0.0.0';

function hostPortsOf({ containers, initContainers, hostNetwork }: PodSpec): HostPort[] {
  const portsOf = ({ ports }: Container): HostPort[] =>
    ports.flatMap(({ hostPort, containerPort, protocol, hostIP }) => {
      const number = hostPort || (hostNetwork && containerPort);
      return number
        ? { port: `${number}/${protocol || 'TCP'}`, address: hostIP || ANY_ADDRESS }
        : [];
    });
  return [...initContainers.filter(isSidecar), ...containers].flatMap(portsOf);
}

const portsTaken = new WeakMap<Room, (HostPort & { pod: Pod })[]>();

function portsTakenIn(room: Room): (HostPort & { pod: Pod })[] {
  const taken =
    portsTaken.get(room) ??
    room.pods.flatMap((pod) => hostPortsOf(pod.spec).map((port) => ({ ...port, pod })));
  portsTaken.set(room, taken);
  return taken;
}

function portConstraint(
  { port, address }: HostPort,
  snapshot: Snapshot,
  moves?: Moves,
): Constraint {
  const holderOn = (node: Node): Pod | undefined =>
    portsTakenIn(roomOn(node, snapshot, moves)).find(
      (taken) =>
        taken.port === port &&
        (taken.address === address || taken.address === ANY_ADDRESS || address === ANY_ADDRESS),
    )?.pod;
  return {
    type: 'port',
    key: `${address}:${port}`,
    wants: `host port ${port}`,
    allows: (node) => !holderOn(node),
    lack: (node) => `has host port ${port} taken by ${holderOn(node)?.metadata.name}`,
    change: (node) => `use another host port, or stop ${holderOn(node)?.metadata.name} first`,
  };
}
