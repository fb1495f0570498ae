import { type Command, type Database, RETENTION_MS } from '../../incidents/redis/database.ts';
import { MINUTE } from '../../text/duration.ts';
import type { Posted } from './poster.ts';

/** A message that is edited in place. */
export interface Standing {
  channel: string;
  posted?: Posted;
  /** A hash of what Slack last took. */
  shown?: string;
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

/** What has been sent to Slack. Only the notify job writes it, and one of those runs at a time. */
export class Placements {
  constructor(private readonly database: Database) {}

  of(ids: readonly string[]): Promise<(Placement | undefined)[]> {
    return this.database.readMany(ids.map((id) => `card:${id}`));
  }

  digest(id: string): Promise<Digest | undefined> {
    return this.database.read(`digest:${id}`);
  }

  async save(id: string, placement: Placement): Promise<void> {
    await this.database.commit({ commands: [set(`card:${id}`, placement)] });
  }

  async saveDigest(id: string, digest: Digest): Promise<void> {
    await this.database.commit({ commands: [set(`digest:${id}`, digest)] });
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
  critical: boolean;
  mention: readonly string[];
}

function set(name: string, value: Placement | Digest): Command {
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
