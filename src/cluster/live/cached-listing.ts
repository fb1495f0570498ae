/**
 * Pages come from etcd, and the API server decodes every pod in them. From its own cache it sends
 * the same pods in one go, for half the work, as it does to each controller that starts.
 */
import { Unreachable } from '../api/errors.ts';
import { Table } from '../table.ts';
import { type Collection, type Listing, listInto, peekAt } from './collection.ts';

/** Fewer are quickly paged, which also gives the very latest of them. */
const MANY_PODS = 2000;
/** Older servers hold a whole list in memory while they send it, and that can bring one down. */
const STREAMS_LISTS_FROM = 33;

/** What the cache holds, which may be a moment old. Undefined where paging is the better way. */
export async function listFromCache(
  collection: Collection,
  onPage?: (objects: number) => void,
): Promise<Listing | undefined> {
  // A list of metadata is not parsed in batches, so it must come in pages.
  if (collection.kind.kind !== 'Pod' || collection.kind.metadataOnly) return undefined;
  const { remainingItemCount = 0 } = await peekAt(collection);
  if (remainingItemCount < MANY_PODS || !(await streamsLists(collection))) return undefined;
  try {
    return await listInto(new Table(), { ...collection, fromCache: true }, onPage);
  } catch (error) {
    // The server ends any one answer after a minute, which may be too little for a slow link.
    if (error instanceof Unreachable) return undefined;
    throw error;
  }
}

async function streamsLists({ api, signal }: Collection): Promise<boolean> {
  const version = await api.get<{ minor?: string }>('/version', { signal }).catch(() => undefined);
  return Number.parseInt(version?.minor ?? '') >= STREAMS_LISTS_FROM;
}
