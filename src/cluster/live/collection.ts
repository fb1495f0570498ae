import { createInterface } from 'node:readline';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { ClusterApi } from '../api/api.ts';
import { collectionPath, type Served } from '../api/discovery.ts';
import { ApiError } from '../api/errors.ts';
import type { Kind } from '../objects/kind.ts';
import type { RawObject, Table } from '../table.ts';

/** Some objects of one kind on an API server. */
export interface Collection {
  api: ClusterApi;
  kind: Kind;
  served: Served;
  namespace?: string;
  name?: string;
  signal: AbortSignal;
}

/** kubectl's page size. One page of untrimmed objects is all that is ever held. */
const PAGE_SIZE = 500;
const WATCH_MS = 30 * MINUTE;

interface Page {
  metadata: { resourceVersion: string; continue?: string };
  items: RawObject[] | null;
}

type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: RawObject }
  | { type: 'ERROR'; object: { code: number; message: string } };

/** Lists into `table`, and returns the resource version from which to watch. */
export async function listInto(
  table: Table,
  collection: Collection,
  onPage?: (objects: number) => void,
): Promise<string> {
  const { api, signal } = collection;
  const headers = acceptFor(collection, 'PartialObjectMetadataList');
  const fetchPage = (token?: string): Promise<Page> => {
    const path = pathFor(collection, {
      limit: String(PAGE_SIZE),
      ...(token && { continue: token }),
    });
    return api.get(path, { headers, signal });
  };

  for (let page = await fetchPage(); ;) {
    const { items, metadata } = page;
    const next = metadata.continue ? fetchPage(metadata.continue) : undefined;
    for (const item of items ?? []) keep(table, collection, item);
    onPage?.(items?.length ?? 0);
    if (!next) return metadata.resourceVersion;
    page = await next;
  }
}

export interface Watch {
  /** Moved on as events arrive, so that a broken watch resumes where it was. */
  resourceVersion: string;
  silenceMs: number;
  /** Asks only for what has happened so far. */
  brief?: boolean;
  onEvent(): void;
}

/** Applies changes to `table` until the server ends the watch. Throws if it breaks or goes silent. */
export async function watchInto(table: Table, collection: Collection, watch: Watch): Promise<void> {
  // Spread out, so that a fleet's watches do not all end together.
  const seconds = watch.brief ? 1 : Math.round((WATCH_MS * (1 + Math.random())) / SECOND);
  const path = pathFor(collection, {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion: watch.resourceVersion,
    timeoutSeconds: String(seconds),
  });
  const headers = acceptFor(collection, 'PartialObjectMetadata');
  const { api, signal } = collection;
  const input = await api.stream({ path, headers, signal, idleMs: watch.silenceMs });

  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) {
      const { type, object } = JSON.parse(line) as WatchEvent;
      if (type === 'ERROR') throw new ApiError(object.code, object.message);
      const { name, namespace, resourceVersion } = object.metadata;
      watch.resourceVersion = resourceVersion ?? watch.resourceVersion;
      if (type === 'BOOKMARK') continue;
      if (type === 'DELETED') table.delete(name, namespace);
      else keep(table, collection, object);
      watch.onEvent();
    }
  } finally {
    input.destroy();
  }
}

/** Items of a list have no kind, and metadata-only ones have the wrong one. */
function keep(table: Table, { kind, served }: Collection, object: RawObject): void {
  object.apiVersion = served.apiVersion;
  object.kind = served.kind;
  table.take(kind, object);
}

function pathFor({ served, namespace, name }: Collection, query: Record<string, string>): string {
  const parameters = new URLSearchParams(query);
  if (name) parameters.set('fieldSelector', `metadata.name=${name}`);
  return `${collectionPath(served, namespace)}?${parameters.toString()}`;
}

function acceptFor({ kind }: Collection, partial: string): Record<string, string> {
  return {
    accept: `application/json${kind.metadataOnly ? `;as=${partial};g=meta.k8s.io;v=v1` : ''}`,
  };
}
