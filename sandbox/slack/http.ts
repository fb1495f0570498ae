import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { z } from 'zod';

/** The arguments of a request, from its query and its form-encoded or JSON body. */
export async function readArguments(
  request: IncomingMessage,
  url: URL,
): Promise<Record<string, unknown>> {
  const body = await text(request);
  const sent = request.headers['content-type']?.includes('json')
    ? z.record(z.string(), z.unknown()).parse(JSON.parse(body))
    : Object.fromEntries(new URLSearchParams(body));
  return { ...Object.fromEntries(url.searchParams), ...sent };
}

export function sendJson(response: ServerResponse, body: object): void {
  response.setHeader('content-type', 'application/json; charset=utf-8');
  response.end(JSON.stringify(body));
}
