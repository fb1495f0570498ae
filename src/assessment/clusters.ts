/** Cluster API's clusters as `tanzu cluster list` shows them, and the Machines that hold each up. */
import {
  type Cluster,
  Clusters,
  type ControlPlane,
  type Machine,
  MachineDeployments,
  type MachineGroup,
} from '../cluster/objects/cluster-api.ts';
import { refOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { follow } from '../diagnosis/chain.ts';
import { groupBy } from '../diagnosis/indexes.ts';
import { findStuckMachines } from '../diagnosis/machines/machine.ts';
import {
  clusterKeyOf,
  controlPlaneOf,
  hasInfrastructure,
  isControlPlane,
  isUp,
  machinesAround,
} from '../diagnosis/machines/relations.ts';
import type { Symptom } from '../diagnosis/blocker.ts';
import { contained } from '../playbooks/examine.ts';
import type { Library } from '../playbooks/library.ts';
import { narrate } from '../playbooks/narrate.ts';
import { tame } from '../text/untrusted.ts';

export interface Replicas {
  ready: number;
  desired: number;
}

export function ratio({ ready, desired }: Replicas): string {
  return desired > 0 ? `${ready}/${desired}` : '-';
}

export interface HeldMachine {
  name: string;
  phase: string;
  since?: string;
  why: string;
}

/** Plain data whose text is already tamed. */
export interface ClusterSummary {
  name: string;
  namespace: string;
  status: 'creating' | 'running' | 'updating' | 'deleting';
  paused: boolean;
  controlPlane: Replicas;
  workers: Replicas;
  version: string;
  /** Those that are being made, being deleted or broken, overdue or not, the oldest wait first. */
  machines: HeldMachine[];
}

export interface ClusterList {
  clusters: ClusterSummary[];
  blindSpots: string[];
}

const NAME_LIMIT = 253;

export function clustersIn(snapshot: Snapshot, library: Library, namespace?: string): ClusterList {
  const waiting = groupBy(findStuckMachines(snapshot), ({ object }) => clusterKeyOf(object));
  const clusters = snapshot
    .list(Clusters, namespace)
    .toSorted((a, b) => refOf(a).localeCompare(refOf(b)))
    .map((cluster) => ({
      ...summaryOf(cluster, snapshot),
      machines: (waiting.get(clusterKeyOf(cluster)) ?? [])
        .sort((a, b) => (a.since ?? '').localeCompare(b.since ?? ''))
        .map((symptom) => heldMachine(symptom, snapshot, library)),
    }));
  return { clusters, blindSpots: [...snapshot.blindSpots.values()] };
}

function heldMachine(symptom: Symptom, snapshot: Snapshot, library: Library): HeldMachine {
  const machine = symptom.object as Machine;
  const why = contained(snapshot, refOf(machine), () => {
    const chain = follow(symptom, snapshot);
    return chain && narrate(chain, library).why;
  });
  return {
    name: tame(machine.metadata.name, NAME_LIMIT),
    phase: tame(machine.status.phase ?? 'Pending', NAME_LIMIT),
    since: symptom.since,
    why: why ?? '',
  };
}

type Tally = Replicas & { settled: boolean };

/** By the owners' own counts. Other kinds of control plane are counted by their Machines. */
function tally(
  owners: readonly (ControlPlane | MachineGroup)[],
  machines: readonly Machine[],
): Tally {
  if (owners.length === 0) {
    const ready = machines.filter(isUp).length;
    return { ready, desired: machines.length, settled: ready === machines.length };
  }
  const sum = (count: (owner: ControlPlane | MachineGroup) => number | undefined): number =>
    owners.reduce((total, owner) => total + (count(owner) ?? 0), 0);
  const desired = sum(({ spec, status }) => spec.replicas ?? status.replicas);
  const ready = sum(({ status }) => status.readyReplicas);
  const existing = sum(({ status }) => status.replicas);
  const updated = sum(
    ({ status }) => status.updatedReplicas ?? status.upToDateReplicas ?? status.replicas,
  );
  return {
    ready,
    desired,
    settled: [ready, existing, updated].every((count) => count === desired),
  };
}

function summaryOf(cluster: Cluster, snapshot: Snapshot): Omit<ClusterSummary, 'machines'> {
  const { name, namespace = '', deletionTimestamp } = cluster.metadata;
  const machines = machinesAround(cluster, snapshot);
  const owner = controlPlaneOf(cluster, snapshot);
  const deployments = snapshot
    .list(MachineDeployments, namespace)
    .filter((deployment) => clusterKeyOf(deployment) === clusterKeyOf(cluster));
  const controlPlane = tally(owner ? [owner] : [], machines.filter(isControlPlane));
  const workers = tally(
    deployments,
    machines.filter((machine) => !isControlPlane(machine)),
  );
  const version =
    owner?.spec.version ??
    cluster.spec.topology?.version ??
    (machines.find(isControlPlane) ?? machines[0])?.spec.version;

  const statusOf = (): ClusterSummary['status'] => {
    if (deletionTimestamp) return 'deleting';
    // As with tanzu, an old cluster that has lost all its nodes reads as creating too.
    const hasNone = ({ ready, desired }: Tally): boolean => desired > 0 && ready === 0;
    if (!hasInfrastructure(cluster) || hasNone(controlPlane) || hasNone(workers)) return 'creating';
    const isCurrent = machines.every(
      ({ metadata, spec }) => !metadata.deletionTimestamp && (spec.version ?? version) === version,
    );
    return controlPlane.settled && workers.settled && isCurrent ? 'running' : 'updating';
  };
  return {
    name: tame(name, NAME_LIMIT),
    namespace: tame(namespace, NAME_LIMIT),
    status: statusOf(),
    paused: cluster.spec.paused ?? false,
    controlPlane: { ready: controlPlane.ready, desired: controlPlane.desired },
    workers: { ready: workers.ready, desired: workers.desired },
    version: tame(version ?? '', NAME_LIMIT),
  };
}
