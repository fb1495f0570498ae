import { WebAPIRateLimitedError } from '@slack/web-api';
import { SECOND } from '../../text/duration.ts';

/** Not now. The work stays marked as undelivered, and is tried again. */
export class Later extends Error {}

/** A little under Slack's rates: a post a second in each channel, and 50 edits or reads a minute. */
const RATES = {
  post: { burst: 12, everyMs: 1050 },
  edit: { burst: 20, everyMs: 1250 },
  read: { burst: 10, everyMs: 1250 },
};

/** Keeps calls within Slack's rate limits without ever waiting, so one busy channel holds up no other. */
export class Pace {
  /** By lane, when its allowance will be full again. */
  readonly #fullAt = new Map<string, number>();

  /** Throws `Later` unless a call may be made now. */
  take(type: keyof typeof RATES, channel = ''): void {
    const { burst, everyMs } = RATES[type];
    const now = Date.now();
    const fullAt = Math.max(this.#fullAt.get(type + channel) ?? 0, now) + everyMs;
    if (fullAt - now > burst * everyMs) throw new Later();
    this.#fullAt.set(type + channel, fullAt);
  }

  /** After a failed call, closes its lane for as long as Slack asked, or for a moment. */
  backOff(error: unknown, type: keyof typeof RATES, channel = ''): void {
    const { burst, everyMs } = RATES[type];
    const pause = error instanceof WebAPIRateLimitedError ? error.retryAfter * SECOND : SECOND;
    this.#fullAt.set(type + channel, Date.now() + pause + (burst - 1) * everyMs);
  }
}
