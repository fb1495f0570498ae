import { stringify } from 'yaml';
import { readStream } from '../../src/cluster/dump/stream.ts';

export const listOf = (items: unknown, kind = 'List') => ({ apiVersion: 'v1', items, kind });
export const asJson = (value: unknown) => `${JSON.stringify(value, null, 4)}\n`;
/** Laid out as kubectl does, with a list's dashes at the margin. */
export const asYaml = (value: unknown) =>
  stringify(value, { indentSeq: false, aliasDuplicateObjects: false });

export function recordingSink() {
  const seen = {
    objects: [] as unknown[],
    lists: [] as string[],
    skipped: [] as string[],
    bytes: 0,
  };
  const sink = {
    object: (raw: unknown) => void seen.objects.push(raw),
    list: (apiVersion: string, kind: string) => void seen.lists.push(`${apiVersion} ${kind}`),
    skipped: (where: string, reason: string) => void seen.skipped.push(`${where}: ${reason}`),
    progress: (bytes: number) => void (seen.bytes = bytes),
  };
  return { seen, sink };
}

/** Reads the content in chunks of the given sizes, repeated to its end. */
export async function readChunked(content: string | Uint8Array, sizes = [65_536]) {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let at = 0; at < bytes.length;) {
    chunks.push(bytes.subarray(at, (at += sizes[chunks.length % sizes.length])));
  }
  const { seen, sink } = recordingSink();
  await readStream(chunks, 'dump', sink);
  return seen;
}
