import type { Courier, Delivery } from './courier.ts';
import type { Sockets } from './sockets.ts';
import type { State } from './state.ts';
import type { WebApi } from './web-api.ts';

/** Ways for Slack to go wrong. Injected faults are in the call log, not among the rejections. */
export class Faults {
  constructor(
    private readonly state: State,
    private readonly api: WebApi,
    private readonly sockets: Sockets,
    private readonly courier: Courier,
  ) {}

  /** The next calls of a method (or of `response_url`) get 429. */
  rateLimit(method: string, times = 1, retryAfter = 1): void {
    this.api.inject(method, { kind: 429, retryAfter }, times);
  }

  /** The next calls get 500 and have no effect. */
  serverError(method: string, times = 1): void {
    this.api.inject(method, { kind: 500 }, times);
  }

  /** The next calls take effect, but the connection drops before the reply. */
  loseReply(method = 'chat.postMessage', times = 1): void {
    this.api.inject(method, { kind: 'lost-reply' }, times);
  }

  /** Forgets the faults that no call has met yet. */
  clear(): void {
    this.api.clearFaults();
  }

  dropSockets(): void {
    this.sockets.drop();
  }

  requestRefresh(): void {
    this.sockets.requestRefresh();
  }

  /** Delivers an envelope again: by default the last one. */
  async repeat(delivery = this.courier.deliveries.at(-1)): Promise<Delivery> {
    if (!delivery) throw new Error('Nothing has been delivered yet, so nothing can be repeated.');
    return this.courier.send(delivery.envelope);
  }

  deleteMessage({ ts }: { ts: string }): void {
    this.state.delete(ts);
  }

  /** Ages triggers and response URLs, and refills the rate limits. */
  advanceClock(ms: number): void {
    this.state.clockOffsetMs += ms;
  }
}
