import type { ClusterApi } from './api/api.ts';
import type { Kind, Resource } from './objects/kind.ts';
import type { KubeObject } from './objects/object.ts';
import type { Table } from './table.ts';

export interface Reading<T extends KubeObject = KubeObject> {
  table: Table<T>;
  /** Whether an object that is not in the table is known not to exist. */
  complete: boolean;
  /** Why the table is incomplete, where a person should be told. */
  problem?: string;
  /** The problem is with the whole cluster, not with this kind. */
  unreachable?: boolean;
}

/** Evidence that no list or watch gives, such as a log or an etcd member list. Live clusters only. */
export interface Probe<T> {
  /** Equal keys share one result. */
  key: string;
  freshForMs: number;
  run(api: ClusterApi): Promise<T>;
}

export type ProbeResult<T> =
  { value: T; problem?: undefined } | { value?: undefined; problem: string };

/**
 * Where a snapshot's objects come from. Every method answers at once with what is at hand. A live
 * source starts to fetch whatever it is first asked for, and `catchUp` waits for that.
 */
export interface Source {
  readonly origin: 'dump' | 'live';
  read<T extends KubeObject>(kind: Kind<T>, namespace?: string): Reading<T>;
  resources(): readonly Resource[];
  probe<T>(probe: Probe<T>): ProbeResult<T>;
  /** The cluster that the Cluster API object `namespace/name` stands for. */
  workloadCluster(cluster: string): Source;
  /** False when nothing was being fetched, so that the last answers were final. */
  catchUp(): Promise<boolean>;
}
