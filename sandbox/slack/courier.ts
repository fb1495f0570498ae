import { createHmac, randomUUID } from 'node:crypto';
import type { Envelope, Sockets } from './sockets.ts';
import type { State } from './state.ts';

export interface Delivery {
  envelope: Envelope;
  /** What the app put in its acknowledgement, if anything. */
  ack?: unknown;
  /** Absent until the app acknowledges. */
  ackMs?: number;
}

export interface CourierOptions {
  signingSecret: string;
  ackTimeoutMs: number;
}

/** Takes interactions to the app, over a socket or as signed HTTP requests, and times the ack. */
export class Courier {
  readonly deliveries: Delivery[] = [];
  requestUrl: string | undefined;

  constructor(
    private readonly state: State,
    private readonly sockets: Sockets,
    private readonly options: CourierOptions,
  ) {}

  deliver(type: Envelope['type'], payload: Envelope['payload']): Promise<Delivery> {
    return this.send({ envelope_id: randomUUID(), type, payload });
  }

  async send(envelope: Envelope): Promise<Delivery> {
    const delivery: Delivery = { envelope };
    this.deliveries.push(delivery);
    const signal = AbortSignal.timeout(this.options.ackTimeoutMs);
    const started = performance.now();
    try {
      delivery.ack = await (this.requestUrl
        ? this.#post(this.requestUrl, envelope, signal)
        : this.sockets.send(envelope, signal));
    } catch (cause) {
      const reason = cause instanceof Error ? cause.message : String(cause);
      const error = signal.aborted ? 'operation_timeout' : 'dispatch_failed';
      this.state.rejections.push({ method: envelope.type, error, details: [reason] });
      throw new Error(`The app did not take the request (${error}): ${reason}.`, { cause });
    }
    delivery.ackMs = performance.now() - started;
    return delivery;
  }

  async #post(url: string, envelope: Envelope, signal: AbortSignal): Promise<unknown> {
    const { body, contentType } = encode(envelope);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const hmac = createHmac('sha256', this.options.signingSecret).update(`v0:${timestamp}:${body}`);
    const headers = {
      'content-type': contentType,
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${hmac.digest('hex')}`,
    };
    const response = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'error' });
    const text = await response.text();
    if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
    if (!text) return undefined;
    return response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : { text };
  }
}

function encode({ type, payload }: Envelope): { body: string; contentType: string } {
  const json = JSON.stringify(payload);
  if (type === 'events_api') return { body: json, contentType: 'application/json' };
  const form = new URLSearchParams();
  const fields = type === 'interactive' ? { payload: json } : payload;
  for (const [name, value] of Object.entries(fields)) form.set(name, String(value));
  return { body: form.toString(), contentType: 'application/x-www-form-urlencoded' };
}
