import { once } from 'node:events';
import http2, { type ClientHttp2Session, type OutgoingHttpHeaders } from 'node:http2';
import { isIP } from 'node:net';
import tls, { type ConnectionOptions } from 'node:tls';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { Answer } from './body.ts';

/** A connection that takes longer to open a watch may be dead, or full. */
const PATIENCE_MS = 3 * SECOND;
/** A proxy may answer pings for a watch that it has lost. Kubernetes' own clients wait as long. */
const LONGEST_SILENCE_MS = 10 * MINUTE;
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
      await (this.#connecting ??= this.#connect(silenceMs).finally(
        () => (this.#connecting = undefined),
      ));
    }
    const session = this.#session;
    if (!session) return undefined;
    try {
      return await ask(session, headers, signal);
    } catch {
      if (!signal?.aborted) session.close();
      return undefined;
    }
  }

  close(): void {
    this.#isOffered = false;
    this.#session?.close();
  }

  async #connect(silenceMs: number): Promise<void> {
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
    destroyWhenDead(session, silenceMs);
    this.#session = session.once('connect', () => session.setLocalWindowSize(WINDOW_BYTES));
  }
}

function ask(
  session: ClientHttp2Session,
  headers: OutgoingHttpHeaders,
  signal: AbortSignal | undefined,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const body = session.request(headers, { signal });
    body.on('error', reject).on('close', reject);
    const giveUp = (): void => void body.destroy(new Error('it stopped answering'));
    const deadline = setTimeout(giveUp, PATIENCE_MS);
    body.once('close', () => clearTimeout(deadline));
    body.once('response', (answered) => {
      clearTimeout(deadline);
      body.setTimeout(LONGEST_SILENCE_MS, giveUp);
      resolve({ status: answered[':status'] ?? 0, headers: answered, body });
    });
  });
}

/** A kind that never changes may send no bookmarks either. A ping costs less than a new watch. */
function destroyWhenDead(session: ClientHttp2Session, silenceMs: number): void {
  let isAnswered = true;
  const timer = setInterval(() => {
    // One that is closing takes no pings, so its watches move to the next.
    if (!isAnswered || session.closed || session.destroyed) return session.destroy();
    isAnswered = false;
    session.ping((error) => (isAnswered = !error));
  }, silenceMs / 2);
  session.once('close', () => clearInterval(timer));
}
