/** Finds temporary changes by the notes on the objects, which needs nothing from Redis. */
import { Clusters } from '../../cluster/objects/cluster-api.ts';
import type { Kind } from '../../cluster/objects/kind.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import { LiveSource } from '../../cluster/live/live-source.ts';
import { settle, type Snapshot } from '../../cluster/snapshot.ts';
import { contained } from '../../playbooks/examine.ts';
import type { Library } from '../../playbooks/library.ts';
import type { Remedy } from '../../remedies/remedy.ts';
import { mayHaveLeft, noteOn, type RestoreNote } from '../../remedies/temporary.ts';
import { type Target, targetOf } from '../../remedies/writes/write.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { ClusterContext } from '../context.ts';

export interface InForce {
  object: KubeObject;
  target: Target;
  note: RestoreNote;
  /** Why it should be taken back now. */
  ended?: string;
}

export interface Found {
  changes: InForce[];
  /** False when something that could hold a note cannot be read. */
  complete: boolean;
}

export function changesIn(snapshot: Snapshot, library: Library): Found {
  const places = library.remedies
    .filter((remedy) => 'couldMake' in remedy)
    .flatMap((remedy) =>
      remedy.needs.filter(({ verb }) => verb === 'patch').map(({ kind }) => ({ remedy, kind })),
    );
  return {
    changes: places.flatMap(({ remedy, kind }) => changesBy(remedy, kind, snapshot)),
    complete: places.every(({ kind }) => snapshot.sees(kind)),
  };
}

function changesBy(remedy: Remedy, kind: Kind, snapshot: Snapshot): InForce[] {
  return snapshot.list(kind).flatMap((object) => {
    const note = noteOn(object);
    if (note?.remedy !== remedy.id) return [];
    const target = { ...targetOf(object, snapshot), apiVersion: note.apiVersion };
    if (!mayHaveLeft(remedy, note, target)) return [];
    const isOver = contained(snapshot, remedy.id, () => remedy.isOver?.(note.subject, snapshot));
    const isLate = note.deadline !== undefined && Date.parse(note.deadline) <= snapshot.now;
    const ended = (isOver && 'it is no longer needed') || (isLate && 'its time is up') || undefined;
    return { object, target, note, ended };
  });
}

const FIRST_RETRY_MS = 5 * SECOND;
const LONGEST_RETRY_MS = 10 * MINUTE;

/**
 * Workload clusters are watched only while they are known to hold a change. So that none is missed
 * when Redis is lost, each is listed once, in the background, where a dead one holds nothing up.
 */
export class WorkloadSearch {
  /** Those found to hold a change. The caller takes them out. */
  readonly found = new Set<string>();
  readonly #next = new Map<string, { at: number; pauseMs: number }>();
  #isRunning = false;

  constructor(private readonly context: ClusterContext) {}

  startOver(): void {
    this.#next.clear();
  }

  /** Goes on with the clusters that have not been read yet. */
  advance(): void {
    if (this.#isRunning) return;
    this.#isRunning = true;
    const { cluster, log } = this.context;
    this.#search()
      .catch((error: unknown) =>
        log.warn({ cluster, error }, 'Workload clusters were not searched'),
      )
      .finally(() => (this.#isRunning = false));
  }

  async #search(): Promise<void> {
    const { source, rules } = this.context;
    const clusters = await settle(source, (snapshot) => snapshot.list(Clusters));
    for (const { namespace = '', name } of clusters.map(({ metadata }) => metadata)) {
      const key = `${namespace}/${name}`;
      const { at, pauseMs } = this.#next.get(key) ?? { at: 0, pauseMs: FIRST_RETRY_MS };
      if (Date.now() < at) continue;
      const once = new LiveSource(source.api.forCluster(key));
      const { changes, complete } = await settle(once, (snapshot) =>
        changesIn(snapshot, rules.library),
      ).finally(() => once.stop());
      if (changes.length > 0) this.found.add(key);
      this.#next.set(key, {
        at: complete ? Infinity : Date.now() + pauseMs,
        pauseMs: Math.min(2 * pauseMs, LONGEST_RETRY_MS),
      });
    }
  }
}
