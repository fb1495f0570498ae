import { createHash } from 'node:crypto';
import type { Database } from './redis/database.ts';

/** The trail keeps about this many of the newest records. */
export const AUDIT_LIMIT = 200_000;
const PAGE = 1000;

export interface AuditEntry {
  /** The present, unless given. */
  at?: string;
  action: string;
  text: string;
  cluster?: string;
  incident?: string;
  /** Slack user IDs. */
  by?: string[];
  /** The diff of a write. */
  lines?: string[];
}

/** Each record's hash covers the one before, so none can be changed or taken out unnoticed. */
export interface AuditRecord extends AuditEntry {
  at: string;
  previous: string;
  hash: string;
}

function hashOf(unhashed: object): string {
  return createHash('sha256').update(JSON.stringify(unhashed)).digest('hex');
}

export function chained(head: string, entries: readonly AuditEntry[]): AuditRecord[] {
  let previous = head;
  return entries.map((entry) => {
    const unhashed = { at: new Date().toISOString(), ...entry, previous };
    previous = hashOf(unhashed);
    return { ...unhashed, hash: previous };
  });
}

/** The stored records as JSON text, oldest first or newest first. */
export async function* readAudit(
  database: Database,
  order: 'oldest' | 'newest',
): AsyncGenerator<string> {
  const { redis } = database;
  const key = database.key('audit');
  for (let from = order === 'oldest' ? '-' : '+'; ;) {
    const page = await (order === 'oldest'
      ? redis.xrange(key, from, '+', 'COUNT', PAGE)
      : redis.xrevrange(key, from, '-', 'COUNT', PAGE));
    for (const [, [, record = '']] of page) yield record;
    if (page.length < PAGE) return;
    from = `(${page.at(-1)?.[0]}`;
  }
}

export function auditHead(database: Database): Promise<string | null> {
  return database.redis.get(database.key('audit-head'));
}

export interface Verdict {
  records: number;
  head: string;
  fault?: string;
}

/** `mustReach` is a hash that the trail is known to hold. It shows a trail whose end was cut off. */
export async function verifyAudit(
  lines: AsyncIterable<string>,
  mustReach?: string | null,
): Promise<Verdict> {
  let records = 0;
  let head = '';
  let reached = !mustReach;
  for await (const line of lines) {
    if (line.trim() === '') continue;
    records++;
    const { hash, ...unhashed } = parsedRecord(line);
    if (hash !== hashOf(unhashed))
      return { records, head, fault: `record ${records} has been altered` };
    if (records > 1 && unhashed.previous !== head) {
      return { records, head, fault: `something is missing before record ${records}` };
    }
    head = hash;
    reached ||= hash === mustReach;
  }
  return { records, head, fault: reached ? undefined : 'the newest records are missing' };
}

function parsedRecord(line: string): Partial<AuditRecord> {
  try {
    return (JSON.parse(line.trim()) as AuditRecord | null) ?? {};
  } catch {
    return {};
  }
}
