import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { RawObject } from '../table.ts';

type Fields = Record<string, unknown>;
type Named = Fields & { metadata: { name: string } };

/** Receives what one file holds. */
export interface Contents {
  object(raw: RawObject): void;
  /** Any list that was read to its end, typed or not. */
  list(type: ItemType | undefined): void;
  skipped(line: number, reason: string): void;
}

export interface ItemType {
  apiVersion: string;
  kind: string;
}

export const NOT_AN_OBJECT = 'a value with no metadata.name';

/** One top-level value: an object, or a list whose items arrive one at a time. */
export class Document {
  readonly fields: Fields = {};
  private readonly contents: Contents;
  private readonly line: number;
  /** Items without a kind wait here, compressed, when the list names its own kind after them. */
  private readonly untyped: { packed: Buffer; line: number }[] = [];

  constructor(contents: Contents, line: number) {
    this.contents = contents;
    this.line = line;
  }

  /** A bare array is a list with no other fields. */
  addFields(value: unknown): void {
    if (Array.isArray(value)) this.fields.items = value;
    if (!isFields(value)) return;
    delete value['__proto__'];
    Object.assign(this.fields, value);
  }

  addItem(item: unknown, line: number): void {
    if (!isNamed(item)) {
      const nested = new Document(this.contents, line);
      nested.addFields(item);
      nested.end();
    } else if (isTyped(item) || itemType(this.fields)) {
      this.deliver(item, line);
    } else {
      // zlib's result is a view of a much larger block, so it is copied.
      const packed = Buffer.from(deflateRawSync(JSON.stringify(item), { level: 1 }));
      this.untyped.push({ packed, line });
    }
  }

  end(): void {
    const { fields, line } = this;
    const isList = Array.isArray(fields.items) || (!fields.items && hasListKind(fields));
    if (isNamed(fields)) return this.deliver(fields, line);
    if (!isList) {
      const reason = fields.apiVersion ? 'an object with no metadata.name' : NOT_AN_OBJECT;
      return this.contents.skipped(line, reason);
    }

    if (Array.isArray(fields.items)) for (const item of fields.items) this.addItem(item, line);
    for (const item of this.untyped) {
      this.deliver(JSON.parse(inflateRawSync(item.packed).toString()), item.line);
    }
    this.contents.list(itemType(fields));
  }

  private deliver(item: Named, line: number): void {
    const object: Named = isTyped(item) ? item : { ...item, ...itemType(this.fields) };
    if (isTyped(object)) this.contents.object(object);
    else this.contents.skipped(line, 'an object with no apiVersion or kind');
  }
}

export function hasListKind(fields: Fields): boolean {
  return isText(fields.kind) && fields.kind.endsWith('List');
}

/** A PodList holds Pods; a plain List says nothing about its items. */
function itemType(list: Fields): ItemType | undefined {
  if (!isTyped(list) || !hasListKind(list) || list.kind === 'List') return undefined;
  return { apiVersion: list.apiVersion, kind: list.kind.slice(0, -'List'.length) };
}

function isTyped<T extends Fields>(value: T): value is T & ItemType {
  return isText(value.apiVersion) && isText(value.kind);
}

export function isNamed(value: unknown): value is Named {
  return isFields(value) && isFields(value.metadata) && isText(value.metadata.name);
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}
