import { HOUR } from '../text/duration.ts';
import type { Database } from './redis/database.ts';

export interface Freeze {
  by: string;
  at: number;
  reason: string;
}

export function frozenBecause({ reason }: Freeze): string {
  return `Remedies are frozen${reason ? `: ${reason}` : ''}.`;
}

/** What stops remedies whatever their own guards say: the freeze switch and the hourly cap. */
export class Brakes {
  constructor(private readonly database: Database) {}

  frozen(): Promise<Freeze | undefined> {
    return this.database.read('freeze');
  }

  /** A freeze that is already in force stays as it is. */
  async freeze(freeze: Freeze): Promise<void> {
    await this.database.commit({
      expect: [[['GET', 'freeze'], '']],
      commands: [['SET', 'freeze', JSON.stringify(freeze)]],
      audit: [{ action: 'frozen', by: [freeze.by], text: frozenBecause(freeze) }],
    });
  }

  async unfreeze(by: string): Promise<void> {
    await this.database.commit({
      commands: [['DEL', 'freeze']],
      audit: [{ action: 'unfrozen', by: [by], text: 'Remedies may run again.' }],
    });
  }

  /** Counts a run against its cluster's cap, once however often it is retried. False when there is no room. */
  async admit(cluster: string, run: string, cap: number, now: number): Promise<boolean> {
    const name = `runs:${cluster}`;
    const recent = await this.database.redis.zrangebyscore(
      this.database.key(name),
      now - HOUR,
      '+inf',
    );
    if (!recent.includes(run) && recent.length >= cap) return false;
    return this.database.commit({
      commands: [
        ['ZREMRANGEBYSCORE', name, '-inf', now - HOUR],
        ['ZADD', name, now, run],
        ['PEXPIRE', name, HOUR],
      ],
    });
  }
}
