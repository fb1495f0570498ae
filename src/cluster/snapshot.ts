import { BlindSpots, UNREACHABLE } from './blind-spots.ts';
import type { KeyOf } from './lookup.ts';
import type { Kind, Resource } from './objects/kind.ts';
import { groupOf, type KubeObject } from './objects/object.ts';
import { kindFor } from './objects/registry.ts';
import type { Probe, ProbeResult, Reading, Source } from './source.ts';

/** An object as it would be after a write, or gone. */
export interface Edit {
  object: KubeObject;
  removed?: boolean;
}

/** A cluster at one moment, as diagnosis sees it. It notes what was asked for and not there. */
export class Snapshot {
  readonly #readings = new Map<string, Reading>();
  readonly #memos = new Map<unknown, unknown>();
  readonly #workloadClusters = new Map<string, Snapshot>();

  constructor(
    private readonly source: Source,
    /** Milliseconds since the epoch. Diagnosis has no other clock. */
    readonly now: number,
    /** Set in the snapshot of a workload cluster: its Cluster object's `namespace/name`. */
    readonly cluster?: string,
    readonly blindSpots = new BlindSpots(),
    private readonly edits: readonly Edit[] = [],
  ) {}

  get origin(): Source['origin'] {
    return this.source.origin;
  }

  list<T extends KubeObject>(kind: Kind<T>, namespace?: string): readonly T[] {
    return this.#read(kind, namespace).table.list(namespace);
  }

  get<T extends KubeObject>(
    kind: Kind<T>,
    name: string | undefined,
    namespace?: string,
  ): T | undefined {
    return name === undefined ? undefined : this.#read(kind, namespace).table.get(name, namespace);
  }

  /** In all namespaces. `keyOf` must be the same function each time. */
  having<T extends KubeObject>(kind: Kind<T>, keyOf: KeyOf<T>, key: unknown): readonly T[] {
    return this.#read(kind).table.having(keyOf, key);
  }

  /** Whether an absent object is known not to exist. Ask before blaming an absence. */
  sees(kind: Kind, namespace?: string): boolean {
    const { complete, table } = this.#read(kind, namespace);
    // What was left out as malformed exists all the same.
    const isNear = (key: string): boolean => !namespace || key.startsWith(`${namespace}/`);
    return complete && (table.malformed.size === 0 || ![...table.malformed].some(isNear));
  }

  /** Every kind that the cluster serves, or that the dump holds. */
  resources(): readonly Resource[] {
    return this.source.resources();
  }

  probe<T>(probe: Probe<T>): ProbeResult<T> {
    return this.source.probe(probe);
  }

  /** Builds an index once for this snapshot. `build` must be the same function each time. */
  memo<T>(build: (snapshot: Snapshot) => T): T {
    if (!this.#memos.has(build)) this.#memos.set(build, build(this));
    return this.#memos.get(build) as T;
  }

  noteBlindSpot(key: string, line: string, namespace?: string): void {
    this.blindSpots.note(key, line, { cluster: this.cluster, namespace });
  }

  /** A dump has no borders between clusters, so there this is the snapshot itself. */
  workloadCluster(namespace: string, name: string): Snapshot {
    const cluster = `${namespace}/${name}`;
    const source = this.source.workloadCluster(cluster);
    if (source === this.source) return this;
    const snapshot =
      this.#workloadClusters.get(cluster) ??
      new Snapshot(source, this.now, cluster, this.blindSpots);
    this.#workloadClusters.set(cluster, snapshot);
    return snapshot;
  }

  /** This snapshot, and those of the workload clusters that were asked for. */
  visited(): Snapshot[] {
    return [this, ...this.#workloadClusters.values()];
  }

  /** The same cluster with some objects added, changed or removed, to ask "what if?". */
  with(edits: readonly Edit[]): Snapshot {
    const { source, now, cluster, blindSpots } = this;
    return new Snapshot(source, now, cluster, blindSpots, [...this.edits, ...edits]);
  }

  #read<T extends KubeObject>(kind: Kind<T>, namespace?: string): Reading<T> {
    const key = namespace === undefined ? kind.id : `${kind.id}/${namespace}`;
    const known = this.#readings.get(key);
    if (known) return known as Reading<T>;

    const reading = this.#edited(kind, this.source.read(kind, namespace));
    this.#readings.set(key, reading);
    if (reading.unreachable) this.noteBlindSpot(UNREACHABLE, `${reading.problem}.`);
    else if (reading.problem) {
      const within = kind.perNamespace ? namespace : undefined;
      this.noteBlindSpot(kind.id, `${reading.problem}, which hides ${kind.hides}.`, within);
    }
    const { malformed } = reading.table;
    if (malformed.size === 0) return reading;

    const [example] = malformed;
    const line = `${malformed.size} malformed ${kind.kind} objects were left out, such as ${example}.`;
    this.noteBlindSpot(`${kind.id} malformed`, line);
    return reading;
  }

  #edited<T extends KubeObject>(kind: Kind<T>, reading: Reading<T>): Reading<T> {
    const edits = this.edits.filter(({ object }) => kindOf(object).id === kind.id);
    if (edits.length === 0) return reading;
    const table = reading.table.copy();
    for (const { object, removed } of edits) {
      if (removed) table.delete(object.metadata.name, object.metadata.namespace);
      else table.set(object as T);
    }
    return { ...reading, table };
  }
}

export function kindOf(object: { apiVersion: string; kind: string }): Kind {
  return kindFor(groupOf(object.apiVersion), object.kind);
}

/** Chains are far shorter; the limit only ends a reader that asks for something new each time. */
const MAX_ROUNDS = 25;

/**
 * Runs a pure reader of snapshots until it asks for nothing new. This is how only the kinds and
 * namespaces that a diagnosis needs are ever fetched.
 */
export async function settle<T>(
  source: Source,
  read: (snapshot: Snapshot) => T,
  clock: () => number = Date.now,
): Promise<T> {
  for (let round = 1; ; round++) {
    const result = read(new Snapshot(source, clock()));
    if (!(await source.catchUp())) return result;
    if (round === MAX_ROUNDS) throw new Error('The diagnosis kept asking for more of the cluster.');
  }
}
