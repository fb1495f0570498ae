import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { ClusterApi } from '../api/api.ts';
import { ApiError, hasStatus, Unreachable } from '../api/errors.ts';
import type { Kind } from '../objects/kind.ts';
import type { Reading } from '../source.ts';
import { Table } from '../table.ts';
import { type Collection, listInto, watchInto } from './collection.ts';

export interface FeedOptions {
  api: ClusterApi;
  kind: Kind;
  namespace?: string;
  /** Keep the table current by watching. Otherwise it is listed once. */
  watch?: boolean;
  silenceMs?: number;
  /** Replaces the plain listing. */
  load?: (collection: Collection) => Promise<Table>;
  onPage?: (objects: number) => void;
  onEvent?: () => void;
}

/** The server sends a bookmark each minute, so a longer silence means a dead connection. */
const SILENCE_MS = 90 * SECOND;
const LONGEST_RETRY_MS = 15 * SECOND;
const FORBIDDEN_RETRY_MS = MINUTE;
/** A new CRD wakes its feed at once. This is for when CRDs cannot be watched. */
const ABSENT_RETRY_MS = 10 * MINUTE;
const UNWATCHABLE_RELIST_MS = MINUTE;
/** A watch that lasted this long was working, however it ended. */
const HEALTHY_WATCH_MS = 2 * SECOND;

/** One kind's objects, listed and then kept current. While it is not current, it shows nothing. */
export class Feed {
  reading: Reading = { table: new Table(), complete: false };
  /** Resolves at the first listing or the first failure. */
  readonly settled: Promise<void>;
  #settle = (): void => {};
  #absent = false;
  #nap = new AbortController();
  readonly #stopped = new AbortController();

  constructor(private readonly options: FeedOptions) {
    this.settled = new Promise((resolve) => (this.#settle = resolve));
    void this.#run();
  }

  /** Looks again now for a kind that the cluster did not serve. */
  wake(): void {
    if (this.#absent) this.#nap.abort();
  }

  stop(): void {
    this.#stopped.abort();
    this.#nap.abort();
  }

  async #run(): Promise<void> {
    for (let failures = 0; !this.#stopped.signal.aborted;) {
      const started = Date.now();
      let pause: number;
      try {
        pause = await this.#listAndWatch();
      } catch (error) {
        if (Date.now() - started > LONGEST_RETRY_MS) failures = 0;
        pause = this.#failed(error, failures++);
      }
      if (!this.options.watch || this.#stopped.signal.aborted) break;
      this.#nap = new AbortController();
      await sleep(pause, undefined, { signal: this.#nap.signal }).catch(() => {});
    }
    this.#settle();
  }

  /** Returns how long to wait before listing again. */
  async #listAndWatch(): Promise<number> {
    const { api, kind, load, onPage } = this.options;
    const served = await api.discovery.find(kind.group, kind.kind, kind.apiVersion);
    this.#absent = !served;
    if (!served) {
      this.#show({ table: new Table(), complete: true });
      return ABSENT_RETRY_MS;
    }

    const scope = kind.only ?? { namespace: this.options.namespace };
    const collection = { api, kind, served, ...scope, signal: this.#stopped.signal };
    const table = (await load?.(collection)) ?? new Table();
    const resourceVersion = load ? '' : await listInto(table, collection, onPage);
    this.#show({ table, complete: true });
    if (!this.options.watch || !served.verbs.includes('watch')) return UNWATCHABLE_RELIST_MS;
    return this.#watch(table, collection, resourceVersion);
  }

  async #watch(table: Table, collection: Collection, resourceVersion: string): Promise<never> {
    const { silenceMs = SILENCE_MS, onEvent = (): void => {} } = this.options;
    const watch = { resourceVersion, silenceMs, onEvent };
    for (;;) {
      const started = Date.now();
      const error: unknown = await watchInto(table, collection, watch).catch((e: unknown) => e);
      const worked = Date.now() - started >= Math.min(HEALTHY_WATCH_MS, silenceMs);
      const refused = error instanceof ApiError || error instanceof Unreachable;
      if (refused || collection.signal.aborted) throw error;
      if (!worked) throw new ApiError(410, 'the watch ended at once');
    }
  }

  #failed(error: unknown, earlierFailures: number): number {
    if (hasStatus(error, 404)) this.options.api.discovery.forget();
    // An expired resource version is routine, and the table is good while it is listed again.
    const routine = hasStatus(error, 410) && earlierFailures === 0;
    if (routine && this.options.watch) return 0;

    const ofKind = error instanceof ApiError && error.status !== 401;
    this.#show({
      table: new Table(),
      complete: false,
      unreachable: !ofKind,
      problem: describeFailure(error, this.options.kind),
    });
    if (hasStatus(error, 403) && earlierFailures > 5) return FORBIDDEN_RETRY_MS;
    return Math.min(LONGEST_RETRY_MS, 250 * 2 ** earlierFailures) * (0.75 + Math.random() / 4);
  }

  #show(reading: Reading): void {
    this.reading = reading;
    this.#settle();
  }
}

function describeFailure(error: unknown, { kind }: Kind): string {
  if (hasStatus(error, 401)) return 'The cluster rejected the credentials (401)';
  if (hasStatus(error, 403)) return `Reading ${kind} objects is forbidden`;
  if (error instanceof ApiError) return `${kind} objects cannot be read (${error.message})`;
  return messageOf(error);
}
