/** Readers that take too long to run in one go beside a bot's other work. */
import { setImmediate } from 'node:timers/promises';
import type { Kind, Resource } from './objects/kind.ts';
import type { KubeObject } from './objects/object.ts';
import { Snapshot } from './snapshot.ts';
import type { Probe, ProbeResult, Reading, Source } from './source.ts';

/** A pure reader that yields wherever it may be paused. */
export type Steps<T> = Generator<void, T>;

const TURN_MS = 20;
/** Each start fetches at least one more kind, so this only ends a reader that never has enough. */
const MOST_STARTS = 25;

export function inOneGo<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** A source whose kinds stay as they were when first read, while watches go on changing the real ones. */
export class HeldSource implements Source {
  readonly #readings = new Map<string, Reading>();
  /** The kinds that were asked for before they had been fetched. */
  readonly #missed: Kind[] = [];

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
      this.#missed.push(kind);
      return reading;
    }
    const copy = { ...reading, table: reading.table.copy() };
    this.#readings.set(key, copy);
    return copy;
  }

  resources(): readonly Resource[] {
    return this.source.resources();
  }

  probe<T>(probe: Probe<T>): ProbeResult<T> {
    return this.source.probe(probe);
  }

  workloadCluster(cluster: string): Source {
    const source = this.source.workloadCluster(cluster);
    return source === this.source ? this : source;
  }

  /** Unlike the real source's, this is true even if the kind has arrived since it was missed. */
  async catchUp(): Promise<boolean> {
    const missed = this.#missed.splice(0);
    return (await this.source.catchUp()) || missed.length > 0;
  }

  /** Like `settle`, but lets the event loop run between turns, and starts again as soon as a kind was missed. */
  async inTurns<T>(read: (snapshot: Snapshot) => Steps<T>, now = Date.now()): Promise<T> {
    for (let starts = 0; starts < MOST_STARTS; starts++) {
      const steps = read(new Snapshot(this, now));
      for (;;) {
        const until = performance.now() + TURN_MS;
        let step = steps.next();
        while (!step.done && performance.now() < until) step = steps.next();
        // Namespaces are many, so they are collected to the end and fetched together.
        const isFutile = this.#missed.some(({ perNamespace }) => !perNamespace);
        if ((step.done || isFutile) && (await this.catchUp())) break;
        if (step.done) return step.value;
        await setImmediate();
      }
    }
    throw new Error('The check kept asking for more of the cluster.');
  }
}
