/** Readers that take too long to run in one go beside a bot's other work. */
import { setImmediate } from 'node:timers/promises';
import type { Kind, Resource } from './objects/kind.ts';
import type { KubeObject } from './objects/object.ts';
import { Snapshot } from './snapshot.ts';
import type { Probe, ProbeResult, Reading, Source } from './source.ts';
import type { Table } from './table.ts';

/** A pure reader that yields wherever it may be paused. */
export type Steps<T> = Generator<void, T>;

const TURN_MS = 10;
/** Each start fetches at least one more kind, so this only ends a reader that never has enough. */
const MOST_STARTS = 50;

export function inOneGo<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Reads a watched cluster as it stands, while Slack's requests and other jobs go on. */
export function inTurns<T>(source: Source, read: (snapshot: Snapshot) => Steps<T>): Promise<T> {
  return new HeldSource(source).inTurns(read);
}

/** A source whose kinds stay as they were when first read, while watches go on changing the real ones. */
export class HeldSource implements Source {
  readonly #readings = new Map<string, Reading>();
  /** One table may answer for many namespaces. */
  readonly #copies = new Map<Table, Table>();
  readonly #workloadClusters = new Map<string, HeldSource>();
  /** A kind was asked for before it had been fetched, so the reader will have to start again. */
  #isFutile = false;

  constructor(private readonly source: Source) {}

  get origin(): Source['origin'] {
    return this.source.origin;
  }

  read<T extends KubeObject>(kind: Kind<T>, namespace?: string): Reading<T> {
    const key = kind.perNamespace ? `${kind.id}/${namespace}` : kind.id;
    const held = this.#readings.get(key);
    if (held) return held as Reading<T>;

    const reading = this.source.read(kind, namespace);
    if (this.origin === 'live' && !reading.complete && !reading.problem) {
      // Namespaces are many, so they are collected to the end and fetched together.
      this.#isFutile ||= !kind.perNamespace;
      return reading;
    }
    const table = this.#copies.get(reading.table) ?? reading.table.copy();
    this.#copies.set(reading.table, table);
    const copy = { ...reading, table };
    this.#readings.set(key, copy);
    return copy as Reading<T>;
  }

  resources(): readonly Resource[] {
    return this.source.resources();
  }

  probe<T>(probe: Probe<T>): ProbeResult<T> {
    return this.source.probe(probe);
  }

  workloadCluster(cluster: string): Source {
    const source = this.source.workloadCluster(cluster);
    if (source === this.source) return this;
    const held = this.#workloadClusters.get(cluster) ?? new HeldSource(source);
    this.#workloadClusters.set(cluster, held);
    return held;
  }

  catchUp(): Promise<boolean> {
    return this.source.catchUp();
  }

  /** Like `settle`, but lets the event loop run between turns. */
  async inTurns<T>(read: (snapshot: Snapshot) => Steps<T>): Promise<T> {
    for (let starts = 0; starts < MOST_STARTS; starts++) {
      this.#isFutile = false;
      const steps = read(new Snapshot(this, Date.now()));
      // Asked after each turn, since what that turn missed may have arrived by the last.
      const fetches: Promise<boolean>[] = [];
      let step: IteratorResult<void, T>;
      for (;;) {
        step = oneTurnOf(steps);
        fetches.push(this.catchUp());
        if (step.done || this.#isFutile) break;
        await setImmediate();
      }
      const hasMissed = (await Promise.all(fetches)).includes(true);
      if (step.done && !hasMissed) return step.value;
    }
    throw new Error('The check kept asking for more of the cluster.');
  }
}

function oneTurnOf<T>(steps: Steps<T>): IteratorResult<void, T> {
  const until = performance.now() + TURN_MS;
  let step = steps.next();
  while (!step.done && performance.now() < until) step = steps.next();
  return step;
}
