import type { Node } from '../../cluster/objects/node.ts';
import { type Container, isFinished, type Pod, type PodSpec } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOn } from '../indexes.ts';
import { type Amounts, amountsOf, formatAmount } from '../quantity.ts';
import { type Constraint, perSnapshot } from './constraint.ts';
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
    rooms(snapshot, node, () => {
      const pods = podsOn(node.metadata.name, snapshot).filter((pod) => !isFinished(pod));
      const requested = pods.reduce((sum, pod) => addTo(sum, effectiveRequests(pod.spec)), {});
      return { allocatable: amountsOf(node.status.allocatable), requested, pods };
    })
  );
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

const BUILT_IN = new Set(['cpu', 'memory', 'ephemeral-storage']);

/** A node fails at most one of these: it has no such resource, too little in all, or too little left. */
function resourceConstraints(
  resource: string,
  amount: number,
  snapshot: Snapshot,
  moves?: Moves,
): Constraint[] {
  const shown = (value: number): string => formatAmount(resource, value);
  const total = (node: Node): number => roomOn(node, snapshot, moves).allocatable[resource] ?? 0;
  const free = (node: Node): number => freeOn(node, resource, snapshot, moves);
  const lower = (node: Node): string => `lower the ${resource} request to ${shown(free(node))}`;
  const wants = `${shown(amount)} ${resource}`;
  const shared = { key: `${resource}=${amount}`, wants, subject: resource };
  const isDevice = !BUILT_IN.has(resource);

  const size: Constraint = {
    ...shared,
    type: 'size',
    allows: (node) => total(node) >= amount || (isDevice && total(node) === 0),
    lack: (node) => `has only ${shown(total(node))} ${resource} allocatable`,
    change: (node) => `${free(node) > 0 ? `${lower(node)}, or ` : ''}add a larger node`,
    shortfall: (node) => 1 - total(node) / amount,
  };
  const room: Constraint = {
    ...shared,
    type: 'room',
    allows: (node) => free(node) >= amount || total(node) < amount,
    lack: (node) => `has ${shown(free(node))} of ${shown(total(node))} ${resource} free`,
    change: (node) =>
      `free ${shown(amount - free(node))} ${resource} on ${node.metadata.name}` +
      (free(node) > 0 ? `, or ${lower(node)}` : ''),
    shortfall: (node) => 1 - free(node) / amount,
  };
  if (!isDevice) return [size, room];
  const device: Constraint = {
    ...shared,
    type: 'device',
    key: resource,
    allows: (node) => total(node) > 0,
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
