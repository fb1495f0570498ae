/**
 * Open cards whose records Redis has lost, wholly or in a failover. An incident that is found again
 * takes its old card over. The others are marked, so that none stays red for ever.
 */
import { type Command, RETENTION_MS } from '../../incidents/redis/database.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { SlackContext } from '../context.ts';
import { section, small } from '../views/blocks.ts';
import { type Arrival, type Digest, type Placement, set } from './placements.ts';
import type { Destination, Poster } from './poster.ts';
import { isWatched, patienceWithChecks } from './unwatched.ts';
import type { Tag } from './wire.ts';

interface Orphan extends Tag {
  ts: string;
  headline: string;
  foundAt: number;
  /** The digest in whose thread it is. */
  parent?: { id: string; ts: string };
  /** Kept for a while, since Slack may still show it as it was. */
  settled?: boolean;
}

/** A failover loses only the last moments, and a quiet channel has these on one page. */
const LATELY_MS = 10 * MINUTE;
const MOST_PAGES = 10;
/** How long alerts wait for a channel's history after Redis is lost. */
const PATIENCE_MS = 20 * SECOND;

export class Orphans {
  readonly #failingSince = new Map<string, number>();

  constructor(
    private readonly poster: Poster,
    private readonly channels: readonly string[],
    private readonly context: SlackContext,
  ) {}

  /** Gives arrivals their old cards. Returns those that had none. */
  async adopt(arrivals: readonly Arrival[], channel: string): Promise<Arrival[]> {
    const orphans = await this.#of(channel, true);
    const homeless: Arrival[] = [];
    for (const arrival of arrivals) {
      const orphan = orphans.find(
        ({ cluster, cause, settled }) =>
          !settled && cluster === arrival.cluster && cause === arrival.cause,
      );
      if (orphan) await this.#handOver(orphan, arrival, channel, orphans);
      else homeless.push(arrival);
    }
    return homeless;
  }

  /** Marks the cards that no incident has come back for. What Slack does not take waits for the next pass. */
  async retire(): Promise<void> {
    const { database, log } = this.context;
    for (const channel of this.channels) {
      try {
        const orphans = await this.#of(channel, false);
        for (const orphan of orphans) {
          const ending = !orphan.settled && (await this.#endingOf(orphan, orphans));
          if (!ending) continue;
          const text = `❔ No longer followed: ${orphan.headline}`;
          const why = `My records were lost, and ${ending}. \`/unstick\` lists what is stuck.`;
          const message = { text, blocks: [...section(text), ...small(why)] };
          await this.poster.edit(`lost:${orphan.id}`, { channel, ts: orphan.ts }, message);
          orphan.settled = true;
          await database.commit({ commands: [keep(channel, orphans)] });
        }
      } catch (error) {
        log.debug({ channel, error }, 'Cards without a record are left for later');
      }
    }
  }

  /** Why a card is given up. Undefined while an incident may still come back for it. */
  async #endingOf(
    { id, cluster, foundAt }: Orphan,
    all: readonly Orphan[],
  ): Promise<string | undefined> {
    const { context } = this;
    if (cluster === undefined) {
      const isEmpty = all.every(({ parent, settled }) => parent?.id !== id || settled);
      return isEmpty ? 'I follow none of these now' : undefined;
    }
    const due = foundAt + patienceWithChecks(context);
    const [status] = await context.statuses.of([cluster]);
    if ((status?.seenAt ?? 0) > due) return 'I do not find this cause now';
    const isLeft = Date.now() > due && !(await isWatched(cluster, context));
    return isLeft ? 'its cluster is no longer watched' : undefined;
  }

  async #handOver(orphan: Orphan, arrival: Arrival, channel: string, all: Orphan[]): Promise<void> {
    const { database, placements } = this.context;
    const { parent, ts } = orphan;
    const blank = { channel, generation: 0 };
    const placement: Placement = {
      ...blank,
      posted: { channel, ts },
      digest: parent?.id,
      thread: parent?.ts,
      mention: !parent,
      told: 0,
      evidenceOf: arrival.cause,
    };
    const commands = [set(`card:${arrival.id}`, placement)];
    if (parent) {
      const posted = { channel, ts: parent.ts };
      const digest: Digest = (await placements.digest(parent.id)) ?? {
        ...blank,
        posted,
        members: [],
        mention: [...arrival.mention],
      };
      commands.push(
        set(`digest:${parent.id}`, { ...digest, members: [...digest.members, arrival.id] }),
      );
    }
    for (const one of all) one.settled ||= one === orphan || one.ts === parent?.ts;
    await database.commit({
      expect: [[['GET', `card:${arrival.id}`], '']],
      commands: [...commands, keep(channel, all)],
    });
  }

  /** Without a list, Redis is new, and the whole history is read. */
  async #of(channel: string, lookAgain: boolean): Promise<Orphan[]> {
    const { database } = this.context;
    const known = await database.read<Orphan[]>(`orphans:${channel}`);
    if (known && !lookAgain) return known;
    const now = Date.now();
    const orphans = (known ?? []).filter(
      ({ settled, foundAt }) => !settled || now - foundAt < RETENTION_MS,
    );
    try {
      const found = await this.#search({ channel }, now - (known ? LATELY_MS : RETENTION_MS));
      orphans.push(...found.filter(({ ts }) => !orphans.some((one) => one.ts === ts)));
      this.#failingSince.delete(channel);
    } catch (error) {
      if (known) return known;
      const since = this.#failingSince.get(channel) ?? now;
      this.#failingSince.set(channel, since);
      if (now - since < PATIENCE_MS) throw error;
      this.#failingSince.delete(channel);
    }
    await database.commit({ commands: [keep(channel, orphans)] });
    return orphans;
  }

  async #search(where: Destination, since: number, parent?: Orphan['parent']): Promise<Orphan[]> {
    const { placements } = this.context;
    const found: Orphan[] = [];
    for await (const { ts, text = '', metadata } of this.poster.own(where, since, MOST_PAGES)) {
      const { id, open, cluster, cause } = metadata?.event_payload ?? {};
      if (!id || !open || ts === parent?.ts) continue;
      const [record] = cluster ? await placements.of([id]) : [await placements.digest(id)];
      if (record) continue;
      found.push({ id, open, cluster, cause, ts, parent, headline: text, foundAt: Date.now() });
      if (!cluster)
        found.push(...(await this.#search({ ...where, thread: ts }, since, { id, ts })));
    }
    return found;
  }
}

function keep(channel: string, orphans: readonly Orphan[]): Command {
  return ['SET', `orphans:${channel}`, JSON.stringify(orphans), 'PX', RETENTION_MS];
}
