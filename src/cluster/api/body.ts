import type { IncomingHttpHeaders } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf } from '../../errors.ts';
import { Unreachable } from './errors.ts';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

export function decoded({ headers, body }: Answer): Readable {
  if (headers['content-encoding'] !== 'gzip') return body;
  // The reader sees any error on the stream that it is given.
  return pipeline(body, createGunzip({ chunkSize: 128 * 1024 }), () => {});
}

export async function* textOf(body: Readable): AsyncGenerator<string> {
  try {
    yield* body.setEncoding('utf8');
  } catch (error) {
    throw new Unreachable(`The cluster's answer broke off: ${messageOf(error)}`);
  }
}

/** Node's readline sets aside 20 KB of queues for each stream, and a fleet has thousands of watches. */
export async function* linesOf(body: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of body.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  if (rest) yield rest;
}

export async function whole(body: Readable): Promise<string> {
  let text = '';
  for await (const chunk of textOf(body)) text += chunk;
  return text;
}

export function parsed<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    throw new Unreachable('Something other than an API server answered, as it was not JSON');
  }
}
