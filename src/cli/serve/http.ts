import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { Listen } from '../../config/environment.ts';
import { messageOf, UserError } from '../../errors.ts';
import type { Context } from '../../jobs/context.ts';

export interface Endpoints {
  /** What is wrong that a restart could mend. */
  unhealthy(): Promise<string[]>;
  /** What keeps this process from doing its work now. */
  unready(): Promise<string[]>;
  slack?: { path: string; handler: RequestListener };
}

/** Health, readiness and metrics, and Slack's requests in HTTP mode. */
export async function serveHttp(
  listen: Listen,
  endpoints: Endpoints,
  { metrics, log }: Context,
): Promise<Server | undefined> {
  async function respond(path: string | undefined, response: ServerResponse): Promise<void> {
    const reply = (status: number, body: string, type = 'text/plain; charset=utf-8'): void =>
      void response.writeHead(status, { 'content-type': type }).end(body);
    if (path === '/metrics') return reply(200, await metrics.text(), metrics.contentType);
    if (path !== '/healthz' && path !== '/readyz') return reply(404, 'Not found\n');
    const faults = await (path === '/healthz' ? endpoints.unhealthy() : endpoints.unready());
    reply(faults.length > 0 ? 503 : 200, `${faults.join('\n') || 'ok'}\n`);
  }

  const server = createServer((request, response) => {
    const path = request.url?.split('?')[0];
    if (endpoints.slack && path === endpoints.slack.path && request.method === 'POST') {
      return endpoints.slack.handler(request, response);
    }
    respond(path, response).catch(() => response.writeHead(500).end());
  });

  try {
    await once(server.listen(listen.port, listen.host), 'listening');
    return server;
  } catch (error) {
    const fault = `Cannot listen on ${listen.host}:${listen.port} (${messageOf(error)}). Set UNSTICK_LISTEN.`;
    if (!listen.isDefault || endpoints.slack) throw new UserError(fault);
    log.warn(`${fault} Going on without health and metrics.`);
    return undefined;
  }
}
