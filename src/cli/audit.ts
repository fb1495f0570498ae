import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { readConfig } from '../config/load.ts';
import { messageOf, UserError } from '../errors.ts';
import {
  auditHead,
  type AuditRecord,
  readAudit,
  type Verdict,
  verifyAudit,
} from '../incidents/audit.ts';
import { plural } from '../text/phrases.ts';
import { openStorage } from './storage.ts';

interface Options {
  config?: string;
  incident?: string;
  verify?: string | true;
}

export async function audit({ config, incident, verify }: Options): Promise<number> {
  if (typeof verify === 'string') {
    const verdict = await verifyAudit(createInterface({ input: createReadStream(verify) })).catch(
      (error: unknown) => {
        throw new UserError(`Cannot read ${verify}: ${messageOf(error)}`);
      },
    );
    return tell(verdict);
  }

  const { database, close } = await openStorage(readConfig(config).config.redis, process.env);
  try {
    // The head is read first, since a running bot goes on appending.
    const head = await auditHead(database);
    const records = readAudit(database, 'oldest');
    if (verify) return tell(await verifyAudit(records, head));
    await pipeline(linesAbout(incident, records), process.stdout, { end: false });
    return 0;
  } finally {
    await close();
  }
}

async function* linesAbout(
  incident: string | undefined,
  records: AsyncIterable<string>,
): AsyncGenerator<string> {
  for await (const record of records) {
    if (!incident || (JSON.parse(record) as AuditRecord).incident === incident) yield `${record}\n`;
  }
}

function tell({ records, head, fault }: Verdict): number {
  console.log(
    fault
      ? `The chain is broken: ${fault}.`
      : `The chain of ${plural(records, 'record')} is whole.${head && ` It ends in ${head}.`}`,
  );
  return fault ? 1 : 0;
}
