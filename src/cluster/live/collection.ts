import type { Readable } from 'node:stream';
import type { ClusterApi } from '../api/api.ts';
import { textOf } from '../api/body.ts';
import { collectionPath, type Served } from '../api/discovery.ts';
import { Unreachable } from '../api/errors.ts';
import type { Kind } from '../objects/kind.ts';
import type { RawObject, Table } from '../table.ts';
import { type Batch, batchesOf, type ListMetadata } from './batches.ts';

/** Some objects of one kind on an API server. */
export interface Collection {
  api: ClusterApi;
  kind: Kind;
  served: Served;
  namespace?: string;
  name?: string;
  /** Listed from the API server's cache, in one page. */
  fromCache?: boolean;
  signal: AbortSignal;
}

export interface Listing {
  table: Table;
  /** From which to watch. */
  resourceVersion: string;
}

/** kubectl's page size. */
const PAGE_SIZE = 500;
/** Pods are many, and for each page etcd counts all that remain. */
const POD_PAGE_SIZE = 2000;

export async function listInto(
  table: Table,
  collection: Collection,
  onPage?: (objects: number) => void,
): Promise<Listing> {
  const { api, kind, fromCache, signal } = collection;
  const limit = kind.kind === 'Pod' ? POD_PAGE_SIZE : PAGE_SIZE;
  const headers = acceptFor(collection, 'PartialObjectMetadataList');
  function request(token?: string): Promise<Readable> {
    const query: Record<string, string> = { limit: String(limit) };
    if (token) query.continue = token;
    else if (fromCache) query.resourceVersion = '0';
    const body = api.stream({ path: pathFor(collection, query), headers, signal });
    // It may fail before the page ahead of it has been read.
    body.catch(() => {});
    return body;
  }

  let last: ListMetadata | undefined;
  let next: Promise<Readable> | undefined = request();
  try {
    while (next) {
      const body: Readable = await next;
      next = undefined;
      for await (const { items, metadata } of batchesOf(textOf(body), kind)) {
        // The server prepares the next page while this one is read.
        if (metadata?.continue) next ??= request(metadata.continue);
        last = metadata;
        for (const item of items ?? []) keep(table, collection, item);
        onPage?.(items?.length ?? 0);
      }
    }
  } finally {
    next?.then((unread) => unread.destroy()).catch(() => {});
  }
  return { table, resourceVersion: checked(last).resourceVersion };
}

function checked(metadata: ListMetadata | undefined): ListMetadata {
  if (!metadata) throw new Unreachable('Something other than an API server answered');
  return metadata;
}

/** The server's resource version at this moment, and about how many objects there are. */
export async function peekAt(collection: Collection): Promise<ListMetadata> {
  const { api, signal } = collection;
  const headers = acceptFor(collection, 'PartialObjectMetadataList');
  const { metadata } = await api.get<Batch>(pathFor(collection, { limit: '1' }), {
    headers,
    signal,
  });
  return checked(metadata);
}

/** Items of a list have no kind, and metadata-only ones have the wrong one. */
export function keep(table: Table, { kind, served }: Collection, object: RawObject): void {
  object.apiVersion = served.apiVersion;
  object.kind = served.kind;
  table.take(kind, object);
}

export function pathFor(
  { served, namespace, name }: Collection,
  query: Record<string, string>,
): string {
  const parameters = new URLSearchParams(query);
  if (name) parameters.set('fieldSelector', `metadata.name=${name}`);
  return `${collectionPath(served, namespace)}?${parameters.toString()}`;
}

export function acceptFor({ kind }: Collection, partial: string): Record<string, string> {
  return {
    accept: `application/json${kind.metadataOnly ? `;as=${partial};g=meta.k8s.io;v=v1` : ''}`,
  };
}
