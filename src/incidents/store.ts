import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Incident, isActive } from './incident.ts';
import { type Command, type Database, RETENTION_MS, type Transaction } from './redis/database.ts';

/** Another check has stored what it saw since this one began, so this one's view is out of date. */
export class Overtaken extends Error {}

/**
 * A check's right to store. Each write by a check renews the cluster's token, so of two that run at
 * once the first to write goes on, and the other stops.
 */
export interface Turn {
  name: string;
  token: string;
}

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

  /** Those that have had an open incident, whether or not they are still configured. */
  clusters(): Promise<string[]> {
    return this.database.redis.smembers(this.database.key('clusters'));
  }

  async forgetCluster(cluster: string): Promise<void> {
    await this.database.commit({ commands: [['SREM', 'clusters', cluster]] });
  }

  async untrack({ cluster, id }: Incident): Promise<void> {
    await this.database.commit({ commands: [['SREM', `tracked:${cluster}`, id]] });
  }

  /** To be taken before the incidents are read. */
  async takeTurn(cluster: string): Promise<Turn> {
    const name = `turn:${cluster}`;
    return { name, token: (await this.database.redis.get(this.database.key(name))) ?? '' };
  }

  /** So that an older check which is still running cannot store after this one. */
  async endTurn(turn: Turn): Promise<void> {
    if (!(await this.#commit({ commands: [] }, turn))) throw new Overtaken();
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
      if (turn && turn.token !== (await this.takeTurn(before.cluster)).token) throw new Overtaken();
      await sleep(Math.random() * 5 * tries);
    }
    throw new Error(`Incident ${id} kept changing.`);
  }

  /** The ids of incidents whose card or thread is behind. */
  async undelivered(): Promise<string[]> {
    return this.database.redis.smembers(this.database.key('undelivered'));
  }

  /** If the incident has changed since this version, Slack may be behind, and it counts as undelivered. */
  async markDelivered(id: string, version?: number): Promise<void> {
    const isCurrent = await this.database.commit({
      expect: [[['GET', `version:${id}`], String(version ?? '')]],
      commands: [['SREM', 'undelivered', id]],
    });
    if (!isCurrent) await this.database.commit({ commands: dueForDelivery(id) });
  }

  async #commit({ expect = [], commands, audit }: Transaction, turn?: Turn): Promise<boolean> {
    if (!turn) return this.database.commit({ expect, commands, audit });
    const token = randomUUID();
    const isStored = await this.database.commit({
      expect: [...expect, [['GET', turn.name], turn.token]],
      commands: [...commands, ['SET', turn.name, token, 'PX', RETENTION_MS]],
      audit,
    });
    if (isStored) turn.token = token;
    return isStored;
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
    const membership = (set: string, isIn: boolean, member = id): Command[] => [
      [isIn ? 'SADD' : 'SREM', set, member],
      ['PEXPIRE', set, RETENTION_MS],
    ];

    const transaction: Transaction = {
      expect: [[['GET', `version:${id}`], String(before?.version ?? '')]],
      commands: [
        ['SET', `incident:${id}`, JSON.stringify(incident), 'PX', RETENTION_MS],
        ['SET', `version:${id}`, version, 'PX', RETENTION_MS],
        ...dueForDelivery(id),
        ...(incident.state === 'open'
          ? [...membership(`tracked:${cluster}`, true), ...membership('clusters', true, cluster)]
          : []),
        ...membership(`running:${cluster}`, incident.runs.some(isActive)),
      ],
      audit,
    };
    return this.#commit(transaction, turn);
  }
}

/** Has the notify job look at an incident. */
export function dueForDelivery(id: string): Command[] {
  return [
    ['SADD', 'undelivered', id],
    ['PEXPIRE', 'undelivered', RETENTION_MS],
  ];
}
