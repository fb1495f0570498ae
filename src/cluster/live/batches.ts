import { parsed } from '../api/body.ts';
import type { Kind } from '../objects/kind.ts';
import type { RawObject } from '../table.ts';

export interface ListMetadata {
  resourceVersion: string;
  continue?: string;
  remainingItemCount?: number;
}

/** A list with some of its items. The last batch has all of the list's other fields. */
export interface Batch {
  metadata?: ListMetadata;
  items: RawObject[] | null;
}

const ITEMS = '"items":[';
/** How the API server starts each item of a built-in kind. A list without this is one batch. */
const NEXT_ITEM = ',{"metadata":{';
/** The field, and an array with no array in it. Inside a string, its first quote would be escaped. */
const MANAGED_FIELDS = /,"managedFields":\[[^[\]"]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^[\]"]*)*\]/g;

/**
 * Parses a list a few items at a time, as its text arrives. Untrimmed objects then die young, which
 * costs the garbage collector nothing, where a whole page of them would be copied twice.
 */
export async function* batchesOf(
  chunks: AsyncIterable<string>,
  { needsManagedFields }: Pick<Kind, 'needsManagedFields'>,
): AsyncGenerator<Batch> {
  // They are half of an object's text, and cost less to cut than to parse.
  const needed = (json: string): string =>
    needsManagedFields ? json : json.replace(MANAGED_FIELDS, '');
  let text = '';
  let retryAt = 0;
  for await (const chunk of chunks) {
    text += chunk;
    if (text.length < retryAt) continue;
    const cut = text.lastIndexOf(NEXT_ITEM);
    const batch = cut > 0 && closed(needed(text.slice(0, cut)));
    // Doubling keeps the work in line with the text, however often a cut fails.
    retryAt = batch ? 0 : text.length * 2;
    if (!batch) continue;
    text = text.slice(0, text.indexOf(ITEMS) + ITEMS.length) + text.slice(cut + 1);
    yield batch;
  }
  yield parsed(needed(text));
}

/** The same characters may occur inside an item. A list that was cut there does not parse. */
function closed(start: string): Batch | undefined {
  try {
    return JSON.parse(`${start}]}`) as Batch;
  } catch {
    return undefined;
  }
}
