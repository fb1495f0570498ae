import { once } from 'node:events';
import http2, { type ClientHttp2Session, type OutgoingHttpHeaders } from 'node:http2';
import { isIP } from 'node:net';
import tls, { type ConnectionOptions } from 'node:tls';
import { SECOND } from '../../text/duration.ts';
import type { Answer } from './body.ts';

/** A connection that takes longer to open a watch may be dead, or full. */
const PATIENCE_MS = 3 * SECOND;
/** The default of 64 KiB a round trip is too little for the pods of a distant cluster. */
const WINDOW_BYTES = 4 * 1024 * 1024;

/**
 * One HTTP/2 connection for all of a cluster's watches, each of which would otherwise hold a TLS
 * connection and its buffers. It never fails a request: what it cannot carry is sent over HTTP/1.1.
 */
export class WatchConnection {
  #session: ClientHttp2Session | undefined;
  #connecting: Promise<void> | undefined;
  #isOffered = true;

  constructor(
    private readonly server: URL,
    private readonly options: ConnectionOptions,
  ) {}

  async open(
    headers: OutgoingHttpHeaders,
    silenceMs: number,
    signal: AbortSignal | undefined,
  ): Promise<Answer | undefined> {
    if (this.#isOffered && (!this.#session || this.#session.closed || this.#session.destroyed)) {
      await (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
    }
    const session = this.#session;
    if (!session) return undefined;
    try {
      return await ask(session, headers, silenceMs, signal);
    } catch {
      // The watches that it still carries go on, until they end or fall silent.
      if (!signal?.aborted) session.close();
      return undefined;
    }
  }

  close(): void {
    this.#isOffered = false;
    this.#session?.close();
  }

  async #connect(): Promise<void> {
    const host = this.server.hostname.replace(/^\[|]$/g, '');
    const socket = tls.connect({
      ...this.options,
      host,
      port: Number(this.server.port || 443),
      servername: this.options.servername ?? (isIP(host) ? undefined : host),
      ALPNProtocols: ['h2', 'http/1.1'],
    });
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const isSecure = await once(socket, 'secureConnect', { signal }).catch(() => false);
    if (isSecure) this.#isOffered &&= socket.alpnProtocol === 'h2';
    if (!isSecure || !this.#isOffered) return void socket.destroy();

    const settings = { initialWindowSize: WINDOW_BYTES };
    const session = http2.connect(this.server, { createConnection: () => socket, settings });
    // Its streams report what goes wrong.
    session.on('error', () => {});
    this.#session = session.once('connect', () => session.setLocalWindowSize(WINDOW_BYTES));
  }
}

function ask(
  session: ClientHttp2Session,
  headers: OutgoingHttpHeaders,
  silenceMs: number,
  signal: AbortSignal | undefined,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const body = session.request(headers, { signal });
    body.on('error', reject).on('close', reject);
    body.on('timeout', () => body.destroy(new Error('it stopped answering')));
    body.setTimeout(PATIENCE_MS);
    body.once('response', (answered) => {
      body.setTimeout(silenceMs);
      resolve({ status: answered[':status'] ?? 0, headers: answered, body });
    });
  });
}
