import { type Database, RETENTION_MS } from './redis/database.ts';

/** What the last check of a cluster had to say, beside its incidents. */
export interface ClusterStatus {
  checkedAt: number;
  /** The last check that reached the cluster. */
  seenAt?: number;
  unreachableSince?: number;
  waiting: number;
  blindSpots: string[];
}

export interface TemporaryChange {
  ref: string;
  workloadCluster?: string;
  remedy: string;
  incident: string;
  deadline?: string;
}

export class StatusStore {
  constructor(private readonly database: Database) {}

  /** In the order of `clusters`; undefined for one that was never checked. */
  of(clusters: readonly string[]): Promise<(ClusterStatus | undefined)[]> {
    return this.database.readMany(clusters.map((cluster) => `status:${cluster}`));
  }

  set(cluster: string, status: ClusterStatus): Promise<void> {
    return this.#write(`status:${cluster}`, status);
  }

  /** A copy for showing. The annotations in the cluster are what restoring goes by. */
  temporaryChanges(clusters: readonly string[]): Promise<(TemporaryChange[] | undefined)[]> {
    return this.database.readMany(clusters.map((cluster) => `temporary:${cluster}`));
  }

  setTemporaryChanges(cluster: string, changes: TemporaryChange[]): Promise<void> {
    return this.#write(`temporary:${cluster}`, changes);
  }

  async #write(name: string, value: unknown): Promise<void> {
    await this.database.commit({
      commands: [['SET', name, JSON.stringify(value), 'PX', RETENTION_MS]],
    });
  }
}
