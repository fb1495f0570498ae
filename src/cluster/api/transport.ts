import type { KubeConfig } from '@kubernetes/client-node';
import http, { type Agent } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf } from '../../errors.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { Answer } from './body.ts';
import { Unreachable } from './errors.ts';
import { WatchConnection } from './watch-connection.ts';

export interface Request {
  method?: string;
  path: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** A watch is answered at once, and may then stay silent for this long. */
  watch?: { silenceMs: number };
}

const CONNECT_MS = 10 * SECOND;
/** The API server itself gives up on a request after 60 s. */
const ANSWER_MS = 65 * SECOND;
/** An overloaded API server queues a request for up to 15 s before it refuses it. */
const WATCH_ANSWER_MS = 20 * SECOND;

/** A credential plugin has no deadline of its own. Some wait for a login in a browser. */
const SIGN_IN_MS = 2 * MINUTE;

/** Each idle connection holds its TLS buffers, and a fleet has many clusters. */
const KEEP_ALIVE = { keepAlive: true, maxFreeSockets: 2 };

interface Credentials {
  server: string;
  options: RequestOptions & { secureContext: SecureContext };
  watches?: WatchConnection;
}

interface Connections {
  identity: string;
  agent: Agent;
  /** Each connection would otherwise parse the certificates, and keep them, for itself. */
  secureContext: SecureContext;
  watches?: WatchConnection;
}

/** Authenticated requests over kept-alive connections. The stock client opens one for each call. */
export class Transport {
  #shared: Connections | undefined;
  #refreshing: Promise<Credentials> | undefined;
  #wasRejected = false;

  constructor(private readonly kubeconfig: (rejected?: boolean) => Promise<KubeConfig>) {}

  /** Has the next request read the kubeconfig again, which may hold a rotated token by now. */
  renewCredentials(): void {
    this.#wasRejected = true;
  }

  async send(request: Request): Promise<Answer> {
    const { server, options, watches } = await this.#credentials();
    const { method = 'GET', path, body, signal, watch } = request;
    const url = new URL(server + path);
    const headers = { 'user-agent': 'unstick', ...(options.headers as object), ...request.headers };
    const shared =
      watch &&
      (await watches?.open(
        { ...headers, ':path': url.pathname + url.search },
        watch.silenceMs,
        signal,
      ));
    if (shared) return shared;

    const client = server.startsWith('https:') ? https : http;

    return new Promise((resolve, reject) => {
      const sent = client.request(url, {
        ...options,
        method,
        signal,
        timeout: CONNECT_MS,
        headers,
      });
      let answered = false;
      sent.on('finish', () => sent.setTimeout(watch ? WATCH_ANSWER_MS : ANSWER_MS));
      sent.on('timeout', () => sent.destroy(new Error('it stopped answering')));
      sent.on('response', (response) => {
        answered = true;
        if (watch) sent.setTimeout(watch.silenceMs);
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
      });
      sent.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as it is used again.
        const closedIdle = sent.reusedSocket && error.code === 'ECONNRESET' && !answered;
        if (closedIdle && method === 'GET') resolve(this.send(request));
        else
          reject(
            new Unreachable(
              `Cannot reach the cluster at ${server}: ${error.message || error.code}`,
            ),
          );
      });
      sent.end(body);
    });
  }

  close(): void {
    this.#shared?.agent.destroy();
    this.#shared?.watches?.close();
  }

  /** Shared between callers, so that a credential plugin runs once for many first requests. */
  #credentials(): Promise<Credentials> {
    if (this.#refreshing) return this.#refreshing;
    const done = new AbortController();
    const deadline = sleep(SIGN_IN_MS, undefined, { signal: done.signal }).then(() => {
      throw new Unreachable('Cannot sign in to the cluster: its credential plugin did not answer');
    });
    this.#refreshing = Promise.race([this.#authenticate(), deadline]).finally(() => {
      this.#refreshing = undefined;
      done.abort();
    });
    return this.#refreshing;
  }

  async #authenticate(): Promise<Credentials> {
    const options: RequestOptions = {};
    const rejected = this.#wasRejected;
    this.#wasRejected = false;
    try {
      const config = await this.kubeconfig(rejected);
      await config.applyToHTTPSOptions(options);
      const { server: address = '', proxyUrl } = config.getCurrentCluster() ?? {};
      const server = address.replace(/\/$/, '');
      const identity = [server, options.ca, options.cert].map(String).join();
      if (this.#shared?.identity !== identity) {
        this.#shared?.watches?.close();
        this.#shared = { identity, ...connectionsTo(server, options, proxyUrl) };
      }
      const { agent, secureContext, watches } = this.#shared;
      return { server, options: { ...options, agent, secureContext }, watches };
    } catch (error) {
      throw new Unreachable(`Cannot sign in to the cluster: ${messageOf(error).trim()}`);
    }
  }
}

function connectionsTo(
  server: string,
  options: RequestOptions,
  proxyUrl: string | undefined,
): Omit<Connections, 'identity'> {
  const agent = Object.assign(options.agent as Agent, KEEP_ALIVE);
  const secureContext = createSecureContext(options);
  // Proxies and passwords are handled by HTTP/1.1's agent and client.
  if (!server.startsWith('https:') || proxyUrl || options.auth) return { agent, secureContext };
  const { servername, rejectUnauthorized } = options;
  const tls = {
    secureContext,
    servername,
    ...(rejectUnauthorized === false && { rejectUnauthorized }),
  };
  return { agent, secureContext, watches: new WatchConnection(new URL(server), tls) };
}
