export interface Rate {
  perMinute: number;
  /** How many calls may come at once. Slack tolerates bursts but publishes no size for them. */
  burst: number;
  perChannel?: boolean;
}

export const TIER_2: Rate = { perMinute: 20, burst: 20 };
export const TIER_3: Rate = { perMinute: 50, burst: 50 };
export const TIER_4: Rate = { perMinute: 100, burst: 100 };
export const GENEROUS: Rate = { perMinute: 600, burst: 600 };
export const POSTING: Rate = { perMinute: 60, burst: 20, perChannel: true };

/** Token buckets, one for each key. */
export class RateLimiter {
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  /** Returns the seconds to wait, or 0 when the call may go ahead. */
  take(key: string, rate: Rate, now: number): number {
    const msPerToken = 60_000 / rate.perMinute;
    const last = this.#buckets.get(key) ?? { tokens: rate.burst, at: now };
    const tokens = Math.min(rate.burst, last.tokens + (now - last.at) / msPerToken);
    if (tokens < 1) return Math.ceil(((1 - tokens) * msPerToken) / 1000);
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
    return 0;
  }
}
