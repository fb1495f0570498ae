import { setTimeout as sleep } from 'node:timers/promises';
import { type Incident, isActive } from './incident.ts';
import { type Command, type Database, RETENTION_MS } from './redis/database.ts';

/** A check that was overtaken by a later one, and must not store what it saw. */
export class Overtaken extends Error {}

/** Proof that no later check of a cluster has begun. */
export type Turn = [Command, string];

const CONFLICT_TRIES = 50;

/**
 * Incidents in Redis. A change, its audit records and the duty to update its card are stored in one
 * step, and only if the incident is as it was read.
 */
export class IncidentStore {
  constructor(private readonly database: Database) {}

  get(id: string): Promise<Incident | undefined> {
    return this.database.read(`incident:${id}`);
  }

  async getMany(ids: readonly string[]): Promise<Incident[]> {
    const found = await this.database.readMany<Incident>(ids.map((id) => `incident:${id}`));
    return found.filter((incident) => incident !== undefined);
  }

  /** The open incidents of a cluster, and those closed so lately that they may come back. */
  async tracked(cluster: string): Promise<Incident[]> {
    return this.#members(`tracked:${cluster}`);
  }

  async open(clusters: readonly string[]): Promise<Incident[]> {
    const tracked = await Promise.all(clusters.map((cluster) => this.tracked(cluster)));
    return tracked.flat().filter(({ state }) => state === 'open');
  }

  /** The incidents of a cluster that have a run queued or applying. */
  withActiveRuns(cluster: string): Promise<Incident[]> {
    return this.#members(`running:${cluster}`);
  }

  async untrack({ cluster, id }: Incident): Promise<void> {
    await this.database.commit({ commands: [['SREM', `tracked:${cluster}`, id]] });
  }

  async takeTurn(cluster: string, token: string): Promise<Turn> {
    const name = `turn:${cluster}`;
    await this.database.commit({ commands: [['SET', name, token, 'PX', RETENTION_MS]] });
    return [['GET', name], token];
  }

  async create(incident: Incident, turn: Turn): Promise<void> {
    if (!(await this.#store(incident, undefined, turn))) throw new Overtaken();
  }

  /**
   * Runs `change` on the stored incident, again if someone else changed it meanwhile. `known` saves
   * the first read. Undefined when there is no such incident.
   */
  async update<T>(
    id: string,
    change: (incident: Incident) => T,
    { known, turn }: { known?: Incident; turn?: Turn } = {},
  ): Promise<{ incident: Incident; result: T; changed: boolean } | undefined> {
    for (let tries = 0; tries < CONFLICT_TRIES; tries++) {
      const before = (tries === 0 && known) || (await this.get(id));
      if (!before) return undefined;
      const text = JSON.stringify(before);
      const incident = JSON.parse(text) as Incident;
      const result = change(incident);
      const changed = JSON.stringify(incident) !== text;
      if (!changed || (await this.#store(incident, before, turn)))
        return { incident, result, changed };
      if (turn && !(await this.database.commit({ expect: [turn], commands: [] })))
        throw new Overtaken();
      await sleep(Math.random() * 5 * tries);
    }
    throw new Error(`Incident ${id} kept changing.`);
  }

  /** The ids of incidents whose card or thread is behind. */
  async undelivered(): Promise<string[]> {
    return this.database.redis.hkeys(this.database.key('undelivered'));
  }

  /** Has no effect if the incident has changed since this version. */
  async markDelivered(id: string, version?: number): Promise<void> {
    const expect: Turn[] =
      version === undefined ? [] : [[['HGET', 'undelivered', id], String(version)]];
    await this.database.commit({ expect, commands: [['HDEL', 'undelivered', id]] });
  }

  async #members(set: string): Promise<Incident[]> {
    return this.getMany(await this.database.redis.smembers(this.database.key(set)));
  }

  #store(incident: Incident, before: Incident | undefined, turn?: Turn): Promise<boolean> {
    const { id, cluster } = incident;
    const version = ++incident.version;
    const lastAudited = before?.history.at(-1)?.number ?? 0;
    const audit = incident.history
      .filter(({ number }) => number > lastAudited)
      .map(({ at, action, text, by, lines }) => {
        return { at: new Date(at).toISOString(), action, cluster, incident: id, by, text, lines };
      });
    const membership = (set: string, isIn: boolean): Command[] => [
      [isIn ? 'SADD' : 'SREM', set, id],
      ['PEXPIRE', set, RETENTION_MS],
    ];

    return this.database.commit({
      expect: [[['GET', `version:${id}`], String(before?.version ?? '')], ...(turn ? [turn] : [])],
      commands: [
        ['SET', `incident:${id}`, JSON.stringify(incident), 'PX', RETENTION_MS],
        ['SET', `version:${id}`, version, 'PX', RETENTION_MS],
        ['HSET', 'undelivered', id, version],
        ...(incident.state === 'open' ? membership(`tracked:${cluster}`, true) : []),
        ...membership(`running:${cluster}`, incident.runs.some(isActive)),
      ],
      audit,
    });
  }
}
