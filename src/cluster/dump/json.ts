import { Document, type Contents } from './document.ts';
import { Fault, SAVE_AGAIN, tooDeep } from './fault.ts';
import { MAX_DEPTH } from './limits.ts';
import { parseJson } from './parse.ts';
import { Piece } from './piece.ts';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const ITEMS_KEY = /[{,\s]("?items"?\s*:)\s*\[$/;
const KEY_WINDOW = 256;

/** Cuts one JSON value into pieces at its items. It only counts brackets; JSON.parse checks the rest. */
export class JsonValue {
  line: number;
  done = false;
  private readonly document: Document;
  private piece: Piece;
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** The depth of the items array while inside it, else 0. */
  private itemsDepth = 0;
  /** The text that opens the list again, so that the fields after its items parse alone. */
  private reopening = '';
  /** The last characters outside the items, in which to look for their key. */
  private recent = '';

  constructor(contents: Contents, line: number) {
    this.line = line;
    this.document = new Document(contents, line);
    this.piece = new Piece(line);
  }

  /** Returns the offset after the value's end, or the text's length if the value goes on. */
  read(text: string, from: number): number {
    let at = from;
    while (at < text.length && !this.done) {
      const mark = this.nextMark(text, at);
      this.piece.append(text.slice(at, mark));
      if (!this.itemsDepth)
        this.recent = (this.recent + text.slice(at, mark + 1)).slice(-KEY_WINDOW);
      if (mark === text.length) return mark;
      this.take(text.charAt(mark));
      at = mark + 1;
    }
    return at;
  }

  /** Finds the next bracket or comma that may end a piece. Every character passes through here. */
  private nextMark(text: string, from: number): number {
    const { itemsDepth } = this;
    let { depth, inString, escaped, line } = this;
    let at = from;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === SPACE && !escaped) continue;
      if (code === NEWLINE) {
        if (inString && !escaped) throw unclosedString(line);
        escaped = false;
        line++;
      } else if (escaped) escaped = code === RETURN;
      else if (code === QUOTE) inString = !inString;
      else if (inString) escaped = code === BACKSLASH;
      else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        if (++depth > MAX_DEPTH) throw tooDeep(line);
        if (code === OPEN_ARRAY && !itemsDepth && depth <= 2) break;
      } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
        if (--depth < itemsDepth || depth === 0) break;
      } else if (code === COMMA && depth === itemsDepth) break;
    }
    this.depth = depth;
    this.inString = inString;
    this.escaped = escaped;
    this.line = line;
    return at;
  }

  private take(mark: string): void {
    if (this.itemsDepth) {
      if (/\S/.test(this.piece.text)) this.addItem();
      this.piece = new Piece(this.line);
      if (mark === ',') return;
      this.itemsDepth = 0;
      this.piece.append(this.reopening);
    }
    this.piece.append(mark);
    if (mark === '[') this.openArray();
    else if (this.depth === 0) this.end();
  }

  private addItem(): void {
    const { piece } = this;
    this.document.addItem(parseJson(piece), piece.lineAt(piece.text.search(/\S/)));
  }

  private openArray(): void {
    if (this.depth === 1) {
      this.reopening = '[';
    } else {
      const key = ITEMS_KEY.exec(this.recent)?.[1];
      if (!key) return;
      this.reopening = `{${key} [`;
      this.piece.append(']}');
      this.document.addFields(parseJson(this.piece));
    }
    this.itemsDepth = this.depth;
    this.piece = new Piece(this.line);
  }

  private end(): void {
    this.document.addFields(parseJson(this.piece));
    this.document.end();
    this.done = true;
  }
}

function unclosedString(line: number): Fault {
  return new Fault(`a string is left open: the line was cut short or wrapped. ${SAVE_AGAIN}`, line);
}
