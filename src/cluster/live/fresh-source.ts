import { parseRef } from '../objects/object.ts';
import type { Table } from '../table.ts';
import { type Collection, listInto, peekAt } from './collection.ts';
import type { Feed } from './feed.ts';
import { LiveSource } from './live-source.ts';

/** Up to this many objects list in well under a second. */
const RELIST_LIMIT = 2000;

/**
 * A source for the moment before a write: everything is read from the API server again. Of a kind
 * too large for that, the namespaces and cluster-wide objects in `refs` are read again, and the rest
 * comes from the watch, once that has been reopened and has caught up.
 */
export async function freshSource(
  watched: LiveSource,
  refs: readonly string[],
): Promise<LiveSource> {
  const since = Date.now();
  const feeds = watched.wholeKinds();
  const source = new LiveSource(watched.api, {
    latestOnly: true,
    loaderFor(kind) {
      const feed = feeds.get(kind.id);
      if (!feed || !isLarge(feed)) return undefined;
      return async (collection) => {
        await feed.renew(since, (await peekAt(collection)).resourceVersion);
        const { complete, table, problem } = feed.reading;
        if (!complete) throw new Error(problem);
        return readAgain(table.copy(), collection, refs);
      };
    },
  });
  // Left to a diagnosis, these would be asked for one after the other.
  for (const { options } of feeds.values()) source.read(options.kind);
  await source.catchUp();
  return source;
}

function isLarge({ reading }: Feed): boolean {
  return reading.complete && reading.table.list().length > RELIST_LIMIT;
}

async function readAgain(
  table: Table,
  collection: Collection,
  refs: readonly string[],
): Promise<Table> {
  const named = refs.map(parseRef);
  if (collection.served.namespaced) {
    for (const namespace of new Set(named.flatMap((ref) => ref.namespace ?? []))) {
      for (const { metadata } of table.list(namespace)) table.delete(metadata.name, namespace);
      await listInto(table, { ...collection, namespace });
    }
    return table;
  }
  for (const { name } of named.filter(({ kind }) => kind === collection.kind.kind)) {
    table.delete(name);
    await listInto(table, { ...collection, name });
  }
  return table;
}
