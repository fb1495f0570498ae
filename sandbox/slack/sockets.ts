import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { z } from 'zod';
import { jsonArgument } from './accept.ts';
import type { State } from './state.ts';
import { APP_ID } from './workspace.ts';

const MAX_CONNECTIONS = 10;
/** Slack closes a connection some seconds after it has asked for a refresh. */
const REFRESH_GRACE_MS = 10_000;
const CLOSE_GRACE_MS = 500;

const ackSchema = jsonArgument.pipe(
  z.object({ envelope_id: z.string(), payload: z.unknown().optional() }),
);

export interface Envelope {
  envelope_id: string;
  type: 'interactive' | 'slash_commands' | 'events_api';
  payload: Record<string, unknown>;
}

/** The Socket Mode side: each envelope goes to one connection, in turn. */
export class Sockets {
  readonly #server = new WebSocketServer({ noServer: true });
  readonly #tickets = new Set<string>();
  readonly #retiring = new WeakSet<WebSocket>();
  readonly #waiting = new Map<string, (payload: unknown) => void>();
  #turn = 0;

  constructor(private readonly state: State) {}

  /** The connections that take envelopes. */
  get open(): WebSocket[] {
    return [...this.#server.clients].filter(
      (socket) => socket.readyState === socket.OPEN && !this.#retiring.has(socket),
    );
  }

  newUrl(): string {
    const path = `/link/?ticket=${randomUUID()}`;
    this.#tickets.add(path);
    return `${this.state.origin.replace('http', 'ws')}${path}`;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    if (!this.#tickets.delete(request.url ?? '') || this.open.length >= MAX_CONNECTIONS) {
      stream.destroy();
      return;
    }
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => socket.terminate());
      socket.on('close', () => this.state.emit('change'));
      socket.on('message', (data: Buffer) => {
        const ack = ackSchema.safeParse(data.toString()).data;
        if (ack) this.#waiting.get(ack.envelope_id)?.(ack.payload);
      });
      const hello = { num_connections: this.open.length, connection_info: { app_id: APP_ID } };
      socket.send(JSON.stringify({ type: 'hello', ...hello }));
      this.state.emit('change');
    });
  }

  /** Resolves to the payload of the app's acknowledgement. */
  async send(envelope: Envelope, signal: AbortSignal): Promise<unknown> {
    const { open } = this;
    const socket = open[this.#turn++ % open.length];
    if (!socket) throw new Error('no app is connected');
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(envelope.envelope_id, resolve);
        signal.addEventListener('abort', () => reject(new Error('no acknowledgement came')));
        const accepts_response_payload = envelope.type !== 'events_api';
        socket.send(JSON.stringify({ ...envelope, accepts_response_payload }));
      });
    } finally {
      this.#waiting.delete(envelope.envelope_id);
    }
  }

  drop(): void {
    for (const socket of this.#server.clients) socket.terminate();
  }

  /** Says goodbye, so that apps log no error; a peer that does not answer is dropped. */
  close(): void {
    for (const socket of this.#server.clients) socket.close();
    setTimeout(() => this.drop(), CLOSE_GRACE_MS).unref();
  }

  requestRefresh(): void {
    for (const socket of this.open) {
      this.#retiring.add(socket);
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
      setTimeout(() => socket.close(), REFRESH_GRACE_MS).unref();
    }
  }
}
