import { messageOf } from '../../errors.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { ClusterApi } from '../api/api.ts';
import type { Kind, Resource } from '../objects/kind.ts';
import type { KubeObject } from '../objects/object.ts';
import { Definitions } from '../objects/other.ts';
import type { Probe, ProbeResult, Reading, Source } from '../source.ts';
import { Feed, type FeedOptions } from './feed.ts';

export interface LiveOptions extends Pick<
  FeedOptions,
  'watch' | 'silenceMs' | 'latestOnly' | 'onPage'
> {
  /** Chooses another way than a plain listing to load a kind. */
  loaderFor?: (kind: Kind, namespace?: string) => FeedOptions['load'];
}

/** A feed or probe that no check has asked for in this long is dropped. */
const UNUSED_MS = 30 * MINUTE;
/** A CRD is served a moment after it is created, and they often arrive in batches. */
const CRD_SETTLE_MS = SECOND;
const RESOURCES_FRESH_MS = 5 * MINUTE;

/** A cluster read on demand: each kind is listed when first asked for, and watched if so set. */
export class LiveSource implements Source {
  readonly origin = 'live';
  readonly #feeds = new Map<string, { feed: Feed; usedAt: number }>();
  readonly #probes = new Map<string, { result: ProbeResult<unknown>; ranAt: number }>();
  readonly #workloadClusters = new Map<string, LiveSource>();
  #definitions: Feed | undefined;
  #rediscovery: NodeJS.Timeout | undefined;

  constructor(
    readonly api: ClusterApi,
    private readonly options: LiveOptions = {},
    private readonly pending = new Set<Promise<unknown>>(),
  ) {}

  read<T extends KubeObject>(kind: Kind<T>, namespace?: string): Reading<T> {
    const scope = kind.perNamespace && !this.#feeds.has(kind.id) ? namespace : undefined;
    const key = scope === undefined ? kind.id : `${kind.id}/${scope}`;
    const entry = this.#feeds.get(key) ?? { feed: this.#startFeed(kind, scope), usedAt: 0 };
    entry.usedAt = Date.now();
    this.#feeds.set(key, entry);
    return entry.feed.reading as Reading<T>;
  }

  /** The feeds of whole kinds, by kind. Starts nothing. */
  wholeKinds(): Map<string, Feed> {
    const feeds = [...this.#feeds.values()].map(({ feed }) => feed);
    const whole = feeds.filter(({ options }) => options.namespace === undefined);
    return new Map(whole.map((feed) => [feed.options.kind.id, feed]));
  }

  resources(): readonly Resource[] {
    const run = (api: ClusterApi): Promise<Resource[]> => api.discovery.all();
    return this.probe({ key: 'resources', freshForMs: RESOURCES_FRESH_MS, run }).value ?? [];
  }

  probe<T>(probe: Probe<T>): ProbeResult<T> {
    const known = this.#probes.get(probe.key);
    const fresh = known && (!this.options.watch || Date.now() - known.ranAt < probe.freshForMs);
    if (fresh) return known.result as ProbeResult<T>;

    const entry = { result: known?.result ?? { problem: 'no answer yet' }, ranAt: Date.now() };
    this.#probes.set(probe.key, entry);
    const running = probe.run(this.api).then(
      (value) => (entry.result = { value }),
      (error: unknown) => (entry.result = { problem: messageOf(error) }),
    );
    // A check goes on with the last answer while a new one is fetched.
    if (!known) this.#await(running);
    return entry.result as ProbeResult<T>;
  }

  workloadCluster(cluster: string): Source {
    const options = { ...this.options, loaderFor: undefined };
    const source =
      this.#workloadClusters.get(cluster) ??
      new LiveSource(this.api.forCluster(cluster), options, this.pending);
    this.#workloadClusters.set(cluster, source);
    return source;
  }

  async catchUp(): Promise<boolean> {
    this.#dropUnused();
    if (this.pending.size === 0) return false;
    await Promise.all(this.pending);
    return true;
  }

  /**
   * Makes sure that what has been read since that time was current, or else shows as unreadable. It
   * lists nothing, so its cost does not grow with the cluster.
   */
  async confirm(since: number): Promise<void> {
    const used = [...this.#feeds.values()].filter(({ usedAt }) => usedAt >= since);
    if (used.length > 0) this.api.discovery.forget();
    await Promise.all([
      ...used.map(({ feed }) => feed.confirm(since)),
      ...[...this.#workloadClusters.values()].map((source) => source.confirm(since)),
    ]);
  }

  stop(): void {
    clearTimeout(this.#rediscovery);
    this.#definitions?.stop();
    for (const { feed } of this.#feeds.values()) feed.stop();
    for (const source of this.#workloadClusters.values()) source.stop();
  }

  #startFeed(kind: Kind, namespace?: string): Feed {
    const { api, options } = this;
    if (options.watch) {
      const onChange = (): void => this.#rediscover();
      this.#definitions ??= new Feed({
        ...options,
        api,
        kind: Definitions,
        onChange,
        onPage: onChange,
      });
    }
    const feed = new Feed({
      ...options,
      api,
      kind,
      namespace,
      load: options.loaderFor?.(kind, namespace),
    });
    this.#await(feed.settled);
    return feed;
  }

  #rediscover(): void {
    clearTimeout(this.#rediscovery);
    this.#rediscovery = setTimeout(() => {
      this.api.discovery.forget();
      this.#probes.delete('resources');
      for (const { feed } of this.#feeds.values()) feed.wake();
    }, CRD_SETTLE_MS);
  }

  #await(work: Promise<unknown>): void {
    const tracked = work.finally(() => this.pending.delete(tracked));
    this.pending.add(tracked);
  }

  #dropUnused(): void {
    const cutoff = Date.now() - UNUSED_MS;
    for (const [key, { feed, usedAt }] of this.#feeds) {
      if (usedAt > cutoff) continue;
      feed.stop();
      this.#feeds.delete(key);
    }
    for (const [key, { ranAt }] of this.#probes) {
      if (ranAt <= cutoff) this.#probes.delete(key);
    }
    for (const [cluster, source] of this.#workloadClusters) {
      source.#dropUnused();
      if (source.#feeds.size + source.#probes.size > 0) continue;
      source.stop();
      this.#workloadClusters.delete(cluster);
    }
  }
}
