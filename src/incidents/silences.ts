import { randomBytes } from 'node:crypto';
import { type Facets, matches, type Route } from '../config/routes.ts';
import type { Matchers } from '../config/schema.ts';
import { DAY } from '../text/duration.ts';
import type { Command, Database } from './redis/database.ts';

export const LONGEST_SILENCE_MS = 30 * DAY;
export const MOST_SILENCES = 500;

export interface Silence {
  id: string;
  matchers: Matchers;
  /** The matchers as `key=value` words. */
  text: string;
  reason: string;
  by: string;
  until: number;
  /** The routes that its author may approve for. It silences no others. */
  routes: string[];
}

export function silenceFor(
  facets: Facets,
  route: Route,
  silences: readonly Silence[],
): Silence | undefined {
  return silences.findLast(
    ({ matchers, routes }) => routes.includes(route.name) && matches(matchers, facets),
  );
}

export class SilenceStore {
  constructor(private readonly database: Database) {}

  /** Soonest to end first. */
  async active(now: number): Promise<Silence[]> {
    const stored = await this.database.redis.hvals(this.database.key('silences'));
    const all = stored.map((text) => JSON.parse(text) as Silence);
    const commands = all
      .filter(({ until }) => until <= now)
      .map(({ id }): Command => ['HDEL', 'silences', id]);
    if (commands.length > 0) await this.database.commit({ commands });
    return all.filter(({ until }) => until > now).sort((a, b) => a.until - b.until);
  }

  async add(request: Omit<Silence, 'id'>): Promise<Silence> {
    const silence = { id: randomBytes(3).toString('hex'), ...request };
    const { id, text, until, reason, by } = silence;
    const said = `Silence ${id}: ${text} until ${new Date(until).toISOString()}. ${reason}`.trim();
    await this.database.commit({
      commands: [['HSET', 'silences', id, JSON.stringify(silence)]],
      audit: [{ action: 'silenced', by: [by], text: said }],
    });
    return silence;
  }

  async remove({ id, text }: Silence, by: string): Promise<void> {
    await this.database.commit({
      commands: [['HDEL', 'silences', id]],
      audit: [{ action: 'unsilenced', by: [by], text: `Ended silence ${id}: ${text}.` }],
    });
  }
}
