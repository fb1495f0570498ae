import { setTimeout as sleep } from 'node:timers/promises';

type Falsy = undefined | null | false | 0 | '';

export interface Patience {
  /** What is awaited, for the error. The condition's source is the default. */
  what?: string;
  timeoutMs?: number;
  /** Ends the wait at once, with the signal's reason. */
  signal?: AbortSignal;
}

const POLL_MS = 100;

/** Polls until the condition is truthy, and returns its value. A throw counts as "not yet". */
export async function until<T>(
  condition: () => T | Falsy | Promise<T | Falsy>,
  { what = String(condition), timeoutMs = 90_000, signal }: Patience = {},
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  do {
    signal?.throwIfAborted();
    try {
      const value = await condition();
      if (value) return value;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    await sleep(POLL_MS);
  } while (Date.now() < deadline);
  throw new Error(`Waited ${timeoutMs / 1000} s in vain for ${what}`, { cause });
}
