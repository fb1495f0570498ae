import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import { DAY } from '../../text/duration.ts';
import { AUDIT_LIMIT, type AuditEntry, chained } from '../audit.ts';
import type { Connection } from './connect.ts';

/** Of everything that is stored. A release that changes the format migrates, and raises this. */
export const FORMAT = 1;

/** How long anything is kept that nothing has touched. */
export const RETENTION_MS = 30 * DAY;

/** A command, its key without the prefix, and its arguments. */
export type Command = [string, string, ...(string | number)[]];

export interface Transaction {
  /** Reading commands, and what each must answer. Nothing is '' here. */
  expect?: [Command, string][];
  commands: Command[];
  /** Goes into the audit trail with the commands, or not at all. */
  audit?: AuditEntry[];
}

/** Returns the number of the first expectation that does not hold, or 0 after running the commands. */
const COMMIT = `
local expected, commands = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
for number, pair in ipairs(expected) do
  if (redis.call(unpack(pair[1])) or '') ~= pair[2] then return number end
end
for _, command in ipairs(commands) do redis.call(unpack(command)) end
return 0`;

/** The bot's keys in Redis, and the one way to change several of them together. */
export class Database {
  /** Appends from this process take turns, so they contend only with other processes. */
  #lastAppend: Promise<unknown> = Promise.resolve();

  constructor(
    readonly redis: Connection,
    private readonly prefix: string,
  ) {}

  key(name: string): string {
    return `${this.prefix}:${name}`;
  }

  async checkFormat(): Promise<void> {
    const stored = Number((await this.redis.get(this.key('format'))) ?? FORMAT);
    if (stored === FORMAT) return;
    throw new UserError(
      `Redis holds data in format ${stored}, and this release reads ${FORMAT}. Upgrade Unstick.`,
    );
  }

  async read<T>(name: string): Promise<T | undefined> {
    return fromJson<T>(await this.redis.get(this.key(name)));
  }

  async readMany<T>(names: readonly string[]): Promise<(T | undefined)[]> {
    if (names.length === 0) return [];
    return (await this.redis.mget(names.map((name) => this.key(name)))).map((text) =>
      fromJson<T>(text),
    );
  }

  async record(...audit: AuditEntry[]): Promise<void> {
    await this.commit({ commands: [], audit });
  }

  /** False, with nothing changed, when an expectation does not hold. */
  commit(transaction: Transaction): Promise<boolean> {
    if (!transaction.audit?.length) return this.#run(transaction).then((failed) => failed === 0);
    const appended = this.#lastAppend.then(() => this.#runWithAudit(transaction));
    this.#lastAppend = appended.catch(() => {});
    return appended;
  }

  async #runWithAudit({ expect = [], commands, audit = [] }: Transaction): Promise<boolean> {
    for (;;) {
      const head = (await this.redis.get(this.key('audit-head'))) ?? '';
      const records = chained(head, audit);
      const appends = records.map((record): Command => [
        'XADD',
        'audit',
        'MAXLEN',
        '~',
        AUDIT_LIMIT,
        '*',
        'record',
        JSON.stringify(record),
      ]);
      const failed = await this.#run({
        expect: [...expect, [['GET', 'audit-head'], head]],
        commands: [...commands, ...appends, ['SET', 'audit-head', records.at(-1)?.hash ?? head]],
      });
      if (failed <= expect.length) return failed === 0;
      await sleep(Math.random() * 10);
    }
  }

  async #run({ expect = [], commands }: Transaction): Promise<number> {
    const full = ([command, name, ...rest]: Command): string[] => [
      command,
      this.key(name),
      ...rest.map(String),
    ];
    const expected = expect.map(([command, answer]) => [full(command), answer]);
    const all = [...commands, ['SETNX', 'format', FORMAT] satisfies Command].map(full);
    // The one key named here routes the script. All others share its slot.
    return Number(
      await this.redis.eval(
        COMMIT,
        1,
        this.key('format'),
        JSON.stringify(expected),
        JSON.stringify(all),
      ),
    );
  }
}

function fromJson<T>(text: string | null): T | undefined {
  return text === null ? undefined : (JSON.parse(text) as T);
}
