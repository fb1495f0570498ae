import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { UserError } from '../../errors.ts';
import type { RawObject } from '../table.ts';
import { Fault, SAVE_AGAIN, Unrelated } from './fault.ts';
import { MAX_DUMP_BYTES, MIB } from './limits.ts';
import { readStream } from './stream.ts';

export interface DumpSink {
  object(raw: RawObject): void;
  /** A typed list, even an empty one, was seen. `kind` is that of its items: Pod for a PodList. */
  list(apiVersion: string, kind: string): void;
  /** A file in a folder, or an item, that could not be used. */
  skipped(where: string, reason: string): void;
  /** The bytes read so far, over all paths. */
  progress(bytesRead: number): void;
}

const DUMP_FILE = /\.(ya?ml|json|jsonl|ndjson|txt)$/i;
const LOG_FILE = /(^|[._-])logs?\.txt$/i;

/** A folder's file up to this size counts wholly or not at all: half the Nodes would mislead. */
const WHOLE_FILE_BYTES = 8 * MIB;

/** Streams every object in the given files and folders to the sink; `-` is standard input. */
export async function readDump(paths: string[], sink: DumpSink): Promise<void> {
  const reader = new DumpReader(sink);
  for (const path of paths) {
    try {
      await reader.readPath(path);
    } catch (error) {
      throw asUserError(path === '-' ? 'standard input' : path, error);
    }
  }
}

class DumpReader {
  private readonly sink: DumpSink;
  private bytesRead = 0;

  constructor(sink: DumpSink) {
    this.sink = sink;
  }

  async readPath(path: string): Promise<void> {
    if (path === '-') return readStream(this.counted(process.stdin), 'standard input', this.sink);
    if (!(await stat(path)).isDirectory()) return this.readFile(path, this.sink);
    if (await this.readFolder(path)) return;
    throw new Fault(
      `no .yaml or .json file in this folder holds Kubernetes objects. ${SAVE_AGAIN}`,
    );
  }

  private readFile(path: string, sink: Omit<DumpSink, 'progress'>): Promise<void> {
    return readStream(this.counted(createReadStream(path)), path, sink);
  }

  /** Returns whether any file was usable. Links to folders are not followed, as they can loop. */
  private async readFolder(folder: string): Promise<boolean> {
    const entries = await readdir(folder, { withFileTypes: true });
    let usable = false;
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.name.startsWith('.')) continue;
      const path = join(folder, entry.name);
      try {
        if (entry.isDirectory()) usable = (await this.readFolder(path)) || usable;
        else if (DUMP_FILE.test(entry.name) && !LOG_FILE.test(entry.name)) {
          await this.readFolderFile(path);
          usable = true;
        }
      } catch (error) {
        if (!(error instanceof Unrelated)) this.sink.skipped(...explain(path, error));
      }
    }
    return usable;
  }

  private async readFolderFile(path: string): Promise<void> {
    const { sink } = this;
    const stats = await stat(path);
    if (!stats.isFile()) throw new Fault('this is not a regular file.');

    const waiting: (() => void)[] = [];
    const send = (call: () => void): void =>
      stats.size > WHOLE_FILE_BYTES ? call() : void waiting.push(call);
    let partlyDelivered = false;
    try {
      await this.readFile(path, {
        object: (raw) =>
          send(() => {
            partlyDelivered = true;
            sink.object(raw);
          }),
        list: (apiVersion, kind) => send(() => sink.list(apiVersion, kind)),
        skipped: (where, reason) => send(() => sink.skipped(where, reason)),
      });
    } catch (error) {
      throw partlyDelivered ? asUserError(path, error) : error;
    }
    for (const call of waiting) call();
  }

  private async *counted(source: Readable): AsyncGenerator<Buffer> {
    for await (const chunk of source as AsyncIterable<Buffer>) {
      this.bytesRead += chunk.length;
      if (this.bytesRead > MAX_DUMP_BYTES) {
        const limit = `${MAX_DUMP_BYTES / MIB / 1024} GiB`;
        throw new UserError(`The dump is past the limit of ${limit}. Dump fewer namespaces.`);
      }
      this.sink.progress(this.bytesRead);
      yield chunk;
    }
  }
}

function asUserError(path: string, error: unknown): UserError {
  return new UserError(explain(path, error).join(': '));
}

/** Says where and why a file failed. Any other error is thrown on. */
function explain(path: string, error: unknown): [where: string, reason: string] {
  if (error instanceof Fault) return [error.line ? `${path}:${error.line}` : path, error.message];
  const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : 0;
  const cause = getSystemErrorMap().get(errno)?.[1];
  if (!cause) throw error;
  return [path, `cannot be read: ${cause}. Check the path and its permissions.`];
}
