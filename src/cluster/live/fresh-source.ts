import { parseRef } from '../objects/object.ts';
import type { Table } from '../table.ts';
import { type Collection, listInto } from './collection.ts';
import type { Feed } from './feed.ts';
import { LiveSource } from './live-source.ts';

/** Up to this many objects list in well under a second. */
const RELIST_LIMIT = 2000;

/**
 * A source for the moment before a write: everything is read from the API server again. Of a kind
 * too large for that, the namespaces and cluster-wide objects in `refs` are read again, and the rest
 * comes from the watch, once that is confirmed to be current.
 */
export function freshSource(watched: LiveSource, refs: readonly string[]): LiveSource {
  const since = Date.now();
  // Confirming takes a second, which kinds that are asked for one after the other would each add.
  for (const feed of watched.feeds().filter(isLarge)) void feed.confirm(since);
  return new LiveSource(watched.api, {
    loaderFor(kind, namespace) {
      const feed = namespace === undefined ? watched.feedOf(kind) : undefined;
      if (!feed || !isLarge(feed)) return undefined;
      return async (collection) => {
        await feed.confirm(since);
        const { complete, table, problem } = feed.reading;
        if (!complete) throw new Error(problem);
        return readAgain(table.copy(), collection, refs);
      };
    },
  });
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
