import { type Command, type Database, RETENTION_MS } from '../../incidents/redis/database.ts';
import { dueForDelivery } from '../../incidents/store.ts';
import { MINUTE } from '../../text/duration.ts';
import { Later } from './pace.ts';
import type { Posted } from './poster.ts';

/** A message that is edited in place. */
export interface Standing {
  channel: string;
  posted?: Posted;
  /** A hash of what Slack last took. */
  shown?: string;
  shownAt?: number;
  /** Raised when someone deletes the message, so that it is posted anew. */
  generation: number;
}

/** Where an incident's card is, and how far its thread has got. */
export interface Placement extends Standing {
  digest?: string;
  /** The thread that the card is in, when it is in a digest's. */
  thread?: string;
  mention: boolean;
  /** The number of the last history entry that was posted or passed over. */
  told: number;
  /** Fixed before a reply is sent, so that a retry sends the same entries. */
  telling?: number;
  evidenceOf?: string;
}

export interface Digest extends Standing {
  members: string[];
  mention: string[];
}

const STORM_WINDOW_MS = 5 * MINUTE;

/** What has been sent to Slack. One notify job runs at a time, but a paused one can wake up late. */
export class Placements {
  /** What Redis held when each was read. */
  readonly #stored = new WeakMap<Standing, string>();

  constructor(private readonly database: Database) {}

  async of(ids: readonly string[]): Promise<(Placement | undefined)[]> {
    const all = await this.database.readMany<Placement>(ids.map((id) => `card:${id}`));
    return all.map((placement) => this.#noted(placement));
  }

  async digest(id: string): Promise<Digest | undefined> {
    return this.#noted(await this.database.read<Digest>(`digest:${id}`));
  }

  /** Throws `Later` if another job has changed it since it was read. */
  save(id: string, placement: Placement): Promise<void> {
    return this.#save(`card:${id}`, placement, id);
  }

  saveDigest(id: string, digest: Digest): Promise<void> {
    return this.#save(`digest:${id}`, digest, digest.members[0] ?? id);
  }

  #noted<T extends Standing>(standing: T | undefined): T | undefined {
    if (standing) this.#stored.set(standing, JSON.stringify(standing));
    return standing;
  }

  async #save(name: string, standing: Standing, incident: string): Promise<void> {
    const swap = (from: string, to: Standing): Promise<boolean> =>
      this.database.commit({
        expect: [[['GET', name], from]],
        commands: [set(name, to), ...dueForDelivery(incident)],
      });
    if (await swap(this.#stored.get(standing) ?? '', standing)) return void this.#noted(standing);
    // This job may just have put an older state into the message, so the next must edit it again.
    for (let current; (current = await this.database.read<Standing>(name));) {
      if (await swap(JSON.stringify(current), { ...current, shown: undefined })) break;
    }
    throw new Later();
  }

  /**
   * Places new incidents, most severe first: each as a card of its own while the channel has room for
   * them all, and otherwise in a digest.
   */
  async place(arrivals: readonly Arrival[], channel: string, storm: number): Promise<void> {
    const { database } = this;
    const now = Date.now();
    const current = await database.read<string>(`storm:${channel}`);
    const recent = await database.redis.zcount(
      database.key(`recent:${channel}`),
      now - STORM_WINDOW_MS,
      '+inf',
    );
    const blank = { channel, generation: 0, told: 0 };
    const commands: Command[] = [];

    if (!current && recent + arrivals.length <= storm) {
      for (const { id } of arrivals) {
        commands.push(set(`card:${id}`, { ...blank, mention: true }), [
          'ZADD',
          `recent:${channel}`,
          now,
          id,
        ]);
      }
      commands.push(
        ['ZREMRANGEBYSCORE', `recent:${channel}`, '-inf', now - STORM_WINDOW_MS],
        ['PEXPIRE', `recent:${channel}`, STORM_WINDOW_MS],
      );
    } else {
      const id = current ?? arrivals[0]?.id ?? '';
      const digest = (await this.digest(id)) ?? {
        channel,
        generation: 0,
        members: [],
        mention: [],
      };
      for (const arrival of arrivals) {
        // Editing the digest calls nobody, so a critical latecomer does that from its own card.
        const mention = digest.posted !== undefined && arrival.critical;
        commands.push(set(`card:${arrival.id}`, { ...blank, digest: id, mention }));
        digest.members.push(arrival.id);
        digest.mention = [...new Set([...digest.mention, ...arrival.mention])];
      }
      commands.push(set(`digest:${id}`, digest));
      if (!current)
        commands.push(['SET', `storm:${channel}`, JSON.stringify(id), 'PX', STORM_WINDOW_MS]);
    }
    // A worker that was paused and overtaken must not place them a second time.
    await database.commit({
      expect: arrivals.map(({ id }) => [['GET', `card:${id}`], '']),
      commands,
    });
  }
}

export interface Arrival {
  id: string;
  cluster: string;
  cause: string;
  critical: boolean;
  mention: readonly string[];
}

export function set<T extends Standing>(name: string, value: T): Command {
  return ['SET', name, JSON.stringify(value), 'PX', RETENTION_MS];
}

export function cardUrl(
  workspaceUrl: string,
  placement: Placement | undefined,
): string | undefined {
  if (!placement?.posted) return undefined;
  const { channel, ts } = placement.posted;
  const thread = placement.thread ? `?thread_ts=${placement.thread}&cid=${channel}` : '';
  return `${workspaceUrl}archives/${channel}/p${ts.replace('.', '')}${thread}`;
}
