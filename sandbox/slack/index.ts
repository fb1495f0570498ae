/** A stand-in for Slack's servers on loopback, for the demo and the tests. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parse } from 'yaml';
import { z } from 'zod';
import { Courier, type Delivery } from './courier.ts';
import { Driver } from './driver.ts';
import { Faults } from './faults.ts';
import { Grants } from './grants.ts';
import { readArguments, sendJson } from './http.ts';
import { Interactions } from './interactions.ts';
import { PageServer } from './page-server.ts';
import { Sockets } from './sockets.ts';
import { type Rejection, State } from './state.ts';
import { type Call, WebApi } from './web-api.ts';
import { CHANNELS, type Directory, GROUPS, SIBLING_TEAM_ID, TEAM_ID, USERS } from './workspace.ts';

export type { SeenMessage, SeenView, SlashResult } from './driver.ts';
export { CHANNELS, GROUPS, SIBLING_TEAM_ID, TEAM_ID, USERS } from './workspace.ts';

/** Slack's deadline for an acknowledgement, and the life of a trigger. */
const THREE_SECONDS = 3000;
const MANIFEST = new URL('../../deploy/slack-manifest.yaml', import.meta.url);

export interface LocalSlackOptions {
  /** A free one by default. */
  port?: number;
  /** On by default. */
  rateLimits?: boolean;
  /** The bot token's scopes: by default those of the app manifest. */
  scopes?: string[];
  /** HTTP mode: where signed requests go in place of Socket Mode envelopes. */
  requestUrl?: string;
  /** Installs the app across an Enterprise Grid organisation of two workspaces. */
  orgWide?: boolean;
  ackTimeoutMs?: number;
  triggerLifetimeMs?: number;
}

export interface LocalSlack extends Driver {
  apiUrl: string;
  pageUrl: string;
  botToken: string;
  appToken: string;
  signingSecret: string;
  users: typeof USERS;
  groups: typeof GROUPS;
  channels: typeof CHANNELS;
  /** Live: change it to take someone off call, or to invite the bot to a channel. */
  directory: Directory;
  calls: Call[];
  rejections: Rejection[];
  deliveries: Delivery[];
  faults: Faults;
  /** How many Socket Mode connections take envelopes. */
  connections(): number;
  /** Switches to HTTP mode, or with `undefined` back to Socket Mode. */
  deliverTo(requestUrl: string | undefined): void;
  stop(): Promise<void>;
}

export async function startLocalSlack(options: LocalSlackOptions = {}): Promise<LocalSlack> {
  const { port = 0, rateLimits = true } = options;
  const { ackTimeoutMs = THREE_SECONDS, triggerLifetimeMs = THREE_SECONDS } = options;
  const scopes = options.scopes ?? (await manifestScopes());
  const tokens = { bot: `xoxb-local-${randomUUID()}`, app: `xapp-local-${randomUUID()}` };
  const signingSecret = randomUUID();

  const state = new State();
  if (options.orgWide) state.directory.orgTeams = [SIBLING_TEAM_ID, TEAM_ID];
  const grants = new Grants(state, triggerLifetimeMs);
  const sockets = new Sockets(state);
  const courier = new Courier(state, sockets, { signingSecret, ackTimeoutMs });
  courier.requestUrl = options.requestUrl;
  const interactions = new Interactions(state, grants, courier);
  const context = { state, grants, scopes, newSocketUrl: () => sockets.newUrl() };
  const api = new WebApi(context, { tokens, rateLimits });
  const page = new PageServer(state, interactions, () => !!courier.requestUrl || !!sockets.open[0]);

  const server = createServer((request, response) => {
    route(request, response, api, page).catch((error: unknown) => {
      response.statusCode = 400;
      sendJson(response, { ok: false, error: error instanceof Error ? error.message : error });
    });
  });
  server.on('upgrade', (request, stream, head) => sockets.upgrade(request, stream, head));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  state.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return Object.assign(new Driver(state, interactions), {
    apiUrl: `${state.origin}/api/`,
    pageUrl: `${state.origin}/`,
    botToken: tokens.bot,
    appToken: tokens.app,
    signingSecret,
    users: USERS,
    groups: GROUPS,
    channels: CHANNELS,
    directory: state.directory,
    calls: api.calls,
    rejections: state.rejections,
    deliveries: courier.deliveries,
    faults: new Faults(state, api, sockets, courier),
    connections: () => sockets.open.length,
    deliverTo(requestUrl: string | undefined): void {
      courier.requestUrl = requestUrl;
      state.emit('change');
    },
    async stop(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      sockets.close();
      server.closeAllConnections();
      await closed;
    },
  });
}

async function route(
  request: IncomingMessage,
  response: ServerResponse,
  api: WebApi,
  page: PageServer,
): Promise<void> {
  const url = new URL(request.url ?? '/', `http://${request.headers.host}`);
  const args = await readArguments(request, url);
  const [, area, name = ''] = url.pathname.split('/');
  const bearer = request.headers.authorization?.replace(/^Bearer /, '');
  if (area === 'api') return api.call(name, bearer, args, response);
  if (area === 'respond') return api.respond(name, args, response);

  // The page has no login, so another site open in the same browser must not act through it.
  const foreign = ['cross-site', 'same-site'].includes(String(request.headers['sec-fetch-site']));
  if (!['127.0.0.1', 'localhost'].includes(url.hostname) || (area === 'page' && foreign)) {
    return void response.writeHead(403).end();
  }
  return page.serve(url.pathname, args, response);
}

async function manifestScopes(): Promise<string[]> {
  const schema = z.object({
    oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }),
  });
  return schema.parse(parse(await readFile(MANIFEST, 'utf8'))).oauth_config.scopes.bot;
}
