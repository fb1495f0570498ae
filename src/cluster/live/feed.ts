import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { ClusterApi } from '../api/api.ts';
import { ApiError, hasStatus, Unreachable } from '../api/errors.ts';
import type { Kind } from '../objects/kind.ts';
import type { Reading } from '../source.ts';
import { Table } from '../table.ts';
import { listFromCache } from './cached-listing.ts';
import { type Collection, type Listing, listInto } from './collection.ts';
import { blindReading, LONGEST_RETRY_MS, retryAfterMs } from './failure.ts';
import { PAUSE_MS, watchInto } from './watch.ts';

export interface FeedOptions {
  api: ClusterApi;
  kind: Kind;
  namespace?: string;
  /** Keep the table current by watching. Otherwise it is listed once. */
  watch?: boolean;
  silenceMs?: number;
  /** Never list from the API server's cache, which may be behind. */
  latestOnly?: boolean;
  /** Replaces the plain listing. */
  load?: (collection: Collection) => Promise<Table>;
  onPage?: (objects: number) => void;
  onChange?: () => void;
}

/** Most kinds send a bookmark each minute, so a longer silence suggests a dead connection. */
const SILENCE_MS = 90 * SECOND;
/** A new CRD wakes its feed at once. This is for when CRDs cannot be watched. */
const ABSENT_RETRY_MS = 10 * MINUTE;
const UNWATCHABLE_RELIST_MS = MINUTE;
/** A watch that lasted this long was working, however it ended. */
const HEALTHY_WATCH_MS = 2 * SECOND;
/** An API server that is starting up may not list its custom kinds yet. */
const GONE_AFTER_MS = 30 * SECOND;

/** One kind's objects, listed and then kept current. While it is not current, it shows nothing. */
export class Feed {
  reading: Reading = { table: new Table(), complete: false };
  /** Resolves at the first listing or the first failure. */
  readonly settled: Promise<void>;
  /** The reading is known to hold all that happened before this time. */
  #currentAt = 0;
  #waiting: (() => void)[] = [];
  #awaitedVersion = Infinity;
  #hasListed = false;
  #wasServed = false;
  #missingSince: number | undefined;
  /** The listing, watch or pause that is under way. */
  #attempt = newAttempt();
  readonly #stopped = new AbortController();

  constructor(readonly options: FeedOptions) {
    this.settled = new Promise((resolve) => this.#waiting.push(resolve));
    void this.#run();
  }

  /** Looks again now for a kind that the cluster did not serve. */
  wake(): void {
    if (!this.#wasServed) this.#attempt.interrupt.abort();
  }

  /**
   * A watch that has stalled looks like a quiet cluster. This resolves once the reading either holds
   * all that happened before `since`, or says that it cannot see.
   */
  async confirm(since: number): Promise<void> {
    const isDoubtful = (): boolean =>
      this.reading.complete && this.#currentAt < since && !this.#stopped.signal.aborted;
    while (this.options.watch && isDoubtful()) {
      const shown = new Promise<void>((resolve) => this.#waiting.push(resolve));
      // A busy watch proves itself with its next event. Any other is opened again.
      if (since - this.#currentAt < PAUSE_MS) await Promise.race([shown, sleep(PAUSE_MS)]);
      if (isDoubtful() && this.#attempt.startedAt < since) this.#attempt.interrupt.abort();
      await shown;
    }
  }

  /**
   * As `confirm`, but a watch that has fallen behind delivers old events. So an event is proof only if
   * it is as new as `latest`, the server's resource version at some time after `since`.
   */
  async renew(since: number, latest: string): Promise<void> {
    if (this.#attempt.startedAt < since) {
      this.#currentAt = 0;
      this.#attempt.interrupt.abort();
    }
    this.#awaitedVersion = Number(latest) || Infinity;
    await this.confirm(since);
    this.#awaitedVersion = Infinity;
  }

  stop(): void {
    this.#stopped.abort();
    this.#attempt.interrupt.abort();
  }

  async #run(): Promise<void> {
    for (let failures = 0; !this.#stopped.signal.aborted;) {
      const { startedAt: started } = (this.#attempt = newAttempt());
      const before = this.reading;
      let pause: number;
      try {
        pause = await this.#listAndWatch(started);
      } catch (error) {
        // A listing that took long to fail is no sign of health.
        const hasWorked = this.reading !== before;
        if (hasWorked && Date.now() - started > LONGEST_RETRY_MS) failures = 0;
        pause = this.#failed(error, failures++);
      }
      if (!this.options.watch && pause > 0) break;
      await sleep(pause, undefined, { signal: this.#attempt.interrupt.signal }).catch(() => {});
    }
    this.#show(this.reading);
  }

  /** Returns how long to wait before listing again. */
  async #listAndWatch(started: number): Promise<number> {
    const { api, kind } = this.options;
    const served = await api.discovery.find(kind.group, kind.kind, kind.apiVersion);
    if (!served) {
      this.#missingSince ??= started;
      if (this.#wasServed && started - this.#missingSince < GONE_AFTER_MS)
        throw new ApiError(404, 'the cluster has just stopped serving them');
      this.#wasServed = false;
      this.#show({ table: new Table(), complete: true }, started);
      return ABSENT_RETRY_MS;
    }
    this.#wasServed = true;
    this.#missingSince = undefined;

    const scope = kind.only ?? { namespace: this.options.namespace };
    const collection = { api, kind, served, ...scope, signal: this.#stopped.signal };
    const { table, resourceVersion } = await this.#list(collection);
    this.#show({ table, complete: true }, started);
    if (!this.options.watch || !served.verbs.includes('watch')) return UNWATCHABLE_RELIST_MS;
    return this.#watch(table, collection, resourceVersion);
  }

  async #list(collection: Collection): Promise<Listing> {
    const { load, latestOnly, onPage } = this.options;
    if (load) return { table: await load(collection), resourceVersion: '' };
    // A later listing from a cache could go back in time.
    const mayBeOld = !latestOnly && !this.#hasListed;
    this.#hasListed = true;
    const cached = mayBeOld ? await listFromCache(collection, onPage) : undefined;
    return cached ?? listInto(new Table(), collection, onPage);
  }

  async #watch(table: Table, collection: Collection, resourceVersion: string): Promise<never> {
    const { silenceMs = SILENCE_MS, onChange = (): void => {} } = this.options;
    const onCurrent = (at: number): void => this.#show(this.reading, at);
    const endsBacklog = (version: string): boolean => Number(version) >= this.#awaitedVersion;
    const watch = { resourceVersion, silenceMs, onChange, onCurrent, endsBacklog };
    for (;;) {
      collection.signal.throwIfAborted();
      const { startedAt: started, interrupt } = (this.#attempt = newAttempt());
      const { signal } = interrupt;
      const error = await watchInto(table, { ...collection, signal }, watch).catch(
        (thrown: unknown) => thrown,
      );
      if (signal.aborted) continue;
      if (error instanceof ApiError || error instanceof Unreachable) throw error;
      if (Date.now() - started < Math.min(HEALTHY_WATCH_MS, silenceMs))
        throw new ApiError(410, 'the watch ended at once');
    }
  }

  #failed(error: unknown, earlierFailures: number): number {
    if (hasStatus(error, 404)) this.options.api.discovery.forget();
    // An expired resource version is routine, and the table is good while it is listed again.
    const routine = hasStatus(error, 410) && earlierFailures === 0;
    if (routine) return 0;

    this.#show(blindReading(error, this.options.kind));
    return retryAfterMs(error, earlierFailures);
  }

  #show(reading: Reading, currentAt = 0): void {
    this.reading = reading;
    this.#currentAt = currentAt;
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}

function newAttempt(): { startedAt: number; interrupt: AbortController } {
  return { startedAt: Date.now(), interrupt: new AbortController() };
}
