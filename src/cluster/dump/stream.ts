import { pipeline } from 'node:stream/promises';
import { DecodeStream } from 'encoding-sniffer';
import { NOT_AN_OBJECT } from './document.ts';
import { Fault, SAVE_AGAIN, Unrelated } from './fault.ts';
import type { DumpSink } from './read.ts';
import { Splitter } from './splitter.ts';

/** A large file of some other JSON could otherwise give millions of reports. */
const MAX_SKIP_REPORTS = 100;

/** Reads one file's bytes, however they are chunked. Throws a Fault if they hold nothing usable. */
export async function readStream(
  bytes: Iterable<Buffer> | AsyncIterable<Buffer>,
  name: string,
  sink: Omit<DumpSink, 'progress'>,
): Promise<void> {
  let objects = 0;
  let lists = 0;
  let skips = 0;
  let firstSkip: { line: number; reason: string } | undefined;
  let isUnrelated = true;
  const splitter = new Splitter({
    object(raw) {
      objects++;
      sink.object(raw);
    },
    list(type) {
      lists++;
      if (type) sink.list(type.apiVersion, type.kind);
    },
    skipped(line, reason) {
      firstSkip ??= { line, reason };
      isUnrelated &&= reason === NOT_AN_OBJECT;
      if (++skips <= MAX_SKIP_REPORTS) sink.skipped(`${name}:${line}`, reason);
    },
  });

  // Three bytes hold any byte order mark, and are too few for the library's HTML rules to apply.
  const decoder = new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 3 });
  await pipeline(bytes, decoder, async (text: AsyncIterable<string>) => {
    for await (const chunk of text) splitter.write(chunk);
  });
  splitter.end();
  if (skips > MAX_SKIP_REPORTS)
    sink.skipped(name, `${skips - MAX_SKIP_REPORTS} more unusable parts`);

  if (objects > 0) return;
  if (firstSkip) {
    const message = `found no Kubernetes objects, only ${firstSkip.reason}. ${SAVE_AGAIN}`;
    throw new (isUnrelated ? Unrelated : Fault)(message, firstSkip.line);
  }
  if (lists === 0) throw new Fault(`the input is empty. ${SAVE_AGAIN}`);
}
