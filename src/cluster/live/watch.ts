import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../text/duration.ts';
import { linesOf } from '../api/body.ts';
import { ApiError } from '../api/errors.ts';
import type { RawObject, Table } from '../table.ts';
import { acceptFor, type Collection, keep, pathFor } from './collection.ts';

const WATCH_MS = 30 * MINUTE;
/** The server has a watch's backlog ready before it answers, and sends it without a pause. */
export const PAUSE_MS = 200;
/** Of a kind that changes all the time, the backlog is taken to end after this many. */
const MOST_PAUSES_AWAITED = 5;

type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: RawObject }
  | { type: 'ERROR'; object: { code: number; message: string } };

export interface Watch {
  /** Moved on as events arrive, so that a broken watch resumes where it was. */
  resourceVersion: string;
  silenceMs: number;
  onChange(): void;
  /** Whether all that is awaited comes before this resource version. */
  endsBacklog(resourceVersion: string): boolean;
  /** The table holds all that happened before this time. */
  onCurrent(at: number): void;
}

/** Applies changes to `table` until the server ends the watch. Throws if it breaks or goes silent. */
export async function watchInto(table: Table, collection: Collection, watch: Watch): Promise<void> {
  const path = pathFor(collection, {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion: watch.resourceVersion,
    // Spread out, so that a fleet's watches do not all end together.
    timeoutSeconds: String(Math.round((WATCH_MS * (1 + Math.random())) / SECOND)),
  });
  const headers = acceptFor(collection, 'PartialObjectMetadata');
  const { api, signal } = collection;
  const askedAt = Date.now();
  const input = await api.stream({ path, headers, signal, watch });

  let hasBacklog = true;
  void untilPause(() => watch.resourceVersion).then(() => {
    hasBacklog = false;
    if (!input.destroyed) watch.onCurrent(askedAt);
  });

  try {
    for await (const line of linesOf(input)) {
      const { type, object } = JSON.parse(line) as WatchEvent;
      if (type === 'ERROR') throw new ApiError(object.code, object.message);
      const { name, namespace, resourceVersion } = object.metadata;
      watch.resourceVersion = resourceVersion ?? watch.resourceVersion;
      if (type === 'DELETED') table.delete(name, namespace);
      else if (type !== 'BOOKMARK') keep(table, collection, object);
      if (type !== 'BOOKMARK') watch.onChange();
      if (watch.endsBacklog(watch.resourceVersion)) hasBacklog = false;
      if (!hasBacklog && !signal.aborted) watch.onCurrent(Date.now());
    }
  } finally {
    input.destroy();
  }
}

async function untilPause(position: () => string): Promise<void> {
  for (let awaited = 0; awaited < MOST_PAUSES_AWAITED; awaited++) {
    const before = position();
    await sleep(PAUSE_MS);
    // Timers run before sockets are read, so a busy process would mistake its own delay for a pause.
    await setImmediate();
    if (position() === before) return;
  }
}
