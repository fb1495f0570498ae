import { Document, hasListKind, isNamed, type Contents } from './document.ts';
import { beginningMissing, cutShort } from './fault.ts';
import { Aliases, parseYaml } from './parse.ts';
import { Piece } from './piece.ts';

const ITEM_START = /^-(\s|$)/;
const ITEMS_KEY = /^["']?items["']?\s*:\s*(#.*\s*)?$/;
const TYPE_KEY = /^(apiVersion|kind):/;

/** Cuts one block-style YAML document into pieces at its items, going by indentation alone. */
export class YamlDocument {
  /** Only a line indented this far or less can end a piece. */
  boundary: number;
  readonly indent: number;
  private readonly document: Document;
  private readonly aliases = new Aliases();
  private readonly typeKeys = new Set<string>();
  private piece: Piece;
  private place: 'start' | 'fields' | 'before items' | 'items' = 'start';

  constructor(contents: Contents, line: number, indent: number) {
    this.indent = this.boundary = indent;
    this.document = new Document(contents, line);
    this.piece = new Piece(line);
  }

  /** `kubectl get -o yaml >> file` appends documents with no `---` between them. */
  isFollowedBy(words: string): boolean {
    return this.typeKeys.has(TYPE_KEY.exec(words)?.[1] ?? '');
  }

  /** Announces a line within `boundary`, before its text is appended. */
  startLine(words: string, indent: number, line: number): void {
    if (indent < this.indent) throw beginningMissing(line);

    if (ITEM_START.test(words) && this.place !== 'fields') {
      this.cut(line);
      this.document.addFields([]);
      this.place = 'items';
      this.boundary = indent;
      return;
    }
    if (indent > this.indent && this.place === 'items') return;
    if (this.place === 'items') this.cut(line);

    const isItemsKey = indent === this.indent && ITEMS_KEY.test(words);
    this.place = isItemsKey ? 'before items' : 'fields';
    this.boundary = isItemsKey ? Infinity : this.indent;
    const typeKey = TYPE_KEY.exec(words)?.[1];
    if (typeKey) this.typeKeys.add(typeKey);
  }

  append(text: string): void {
    this.piece.append(text);
  }

  end(line: number): void {
    const { fields } = this.document;
    const endsInItems = this.place === 'items';
    // YAML has no closing bracket, but kubectl prints a list's kind after its items.
    if (endsInItems && fields.apiVersion && !fields.kind) throw cutShort(line);
    this.cut(line);
    const isList = 'items' in fields && !isNamed(fields);
    if (isList && fields.apiVersion && !hasListKind(fields)) throw cutShort(line);
    this.document.end();
  }

  private cut(line: number): void {
    const value = parseYaml(this.piece, this.aliases);
    if (!Array.isArray(value)) this.document.addFields(value);
    else for (const item of value) this.document.addItem(item, this.piece.line);
    this.piece = new Piece(line);
  }
}
