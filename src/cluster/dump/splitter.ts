import type { Contents } from './document.ts';
import { beginningMissing, cutShort, DUMP_COMMAND, Fault } from './fault.ts';
import { JsonValue } from './json.ts';
import { kindOfLine, type LineKind } from './lines.ts';
import { YamlDocument } from './yaml.ts';

/** A line is judged by this many characters, as compact JSON may be one line of any length. */
const PEEK = 1024;
const SPACE = 0x20;

/** YAML takes a tab or a no-break space for text, so the document's shape would be misread. */
const FALSE_SPACE = /^ *[\t\u00a0]|^\w+:\u00a0/;

const REFUSED: Partial<Record<LineKind, string>> = {
  binary:
    'this is an archive or another binary file. Unpack it (tar -xf, unzip, gunzip) and give the result; if it is text, save it as UTF-8.',
  describe: `this is "kubectl describe" output, which leaves out most fields. Use "kubectl get" with -o json, as in: ${DUMP_COMMAND}`,
  'inline fence': 'a code fence shares its line with the dump. Remove the backticks at both ends.',
};
const SKIPPED: Partial<Record<LineKind, string>> = {
  table: 'a kubectl table, which leaves out most fields',
  error: 'an error from kubectl, in place of some objects',
  other: 'text that is neither YAML nor JSON',
};

/** Finds the JSON values and YAML documents in a stream of text, and passes over what is between. */
export class Splitter {
  private readonly contents: Contents;
  private json: JsonValue | undefined;
  private yaml: YamlDocument | undefined;
  /** Inside a container's log: the line that ends it, and the last characters read. */
  private log: { end: string; recent: string } | undefined;
  private line = 1;
  private midLine = false;
  private dropLine = false;
  /** A run of unusable lines is reported once. */
  private skipping = false;
  private unread = '';

  constructor(contents: Contents) {
    this.contents = contents;
  }

  write(chunk: string): void {
    const text = this.unread + chunk;
    let at = 0;
    while (at < text.length) {
      const next = this.json ? this.readJson(this.json, text, at) : this.readLine(text, at);
      if (next === undefined) break;
      at = next;
    }
    this.unread = text.slice(at);
  }

  end(): void {
    if (this.unread || this.log) this.write('\n');
    if (this.json || this.log) throw cutShort(this.json?.line ?? this.line - 1);
    this.endYaml();
  }

  private readJson(json: JsonValue, text: string, at: number): number {
    const next = json.read(text, at);
    this.line = json.line;
    if (json.done) this.json = undefined;
    return next;
  }

  /** Returns where to go on, or nothing if more text is needed to judge the line. */
  private readLine(text: string, from: number): number | undefined {
    const newline = text.indexOf('\n', from);
    const end = newline < 0 ? text.length : newline + 1;
    let start = from;
    if (!this.midLine && !this.log) {
      if (newline < 0 && end - from < PEEK) return undefined;
      // Files joined with `cat` keep their byte order marks.
      if (text[start] === '\uFEFF') start++;
      this.startLine(text, start, Math.min(end, from + PEEK));
      if (this.json) return start;
    }
    if (this.log) this.log.recent = (this.log.recent + text.slice(start, end)).slice(-PEEK);
    else if (this.yaml)
      this.yaml.append(this.dropLine ? text.charAt(newline) : text.slice(start, end));

    this.midLine = newline < 0;
    if (this.midLine) return end;
    this.line++;
    // A log with no final newline has the marker on its last line.
    if (this.log?.recent.trimEnd().endsWith(this.log.end)) this.log = undefined;
    return end;
  }

  private startLine(text: string, start: number, end: number): void {
    let indent = 0;
    while (start + indent < end && text.charCodeAt(start + indent) === SPACE) indent++;
    this.dropLine = false;
    if (this.yaml && indent > this.yaml.boundary) return;

    const head = text.slice(start, end);
    const words = head.trim();
    const kind = kindOfLine(words);
    if (kind === 'comment') return;
    this.dropLine = kind === 'warning';
    if (this.dropLine) return;

    if (this.yaml && !continues(this.yaml, kind, words, indent)) this.endYaml();
    if (!this.yaml) this.begin(kind, words, indent);
    if (this.yaml && FALSE_SPACE.test(head)) {
      throw new Fault(
        'YAML needs plain spaces here. Replace the tabs or no-break spaces.',
        this.line,
      );
    }
    this.yaml?.startLine(words, indent, this.line);
  }

  private begin(kind: LineKind, words: string, indent: number): void {
    const { contents, line } = this;
    const refusal = REFUSED[kind];
    if (refusal) throw new Fault(refusal, line);
    if (kind === 'fragment') throw beginningMissing(line);
    if (kind === 'json') this.json = new JsonValue(contents, line);
    if (kind === 'yaml') this.yaml = new YamlDocument(contents, line, indent);
    if (kind === 'logs') this.log = { end: words.replace('START', 'END'), recent: '' };

    const reason = SKIPPED[kind];
    if (reason && !(this.skipping && kind === 'other')) contents.skipped(line, reason);
    this.skipping = reason !== undefined;
  }

  private endYaml(): void {
    this.yaml?.end(this.line - 1);
    this.yaml = undefined;
  }
}

/** Unknown text stays in the document, so that a wrapped line is an error and not a lost field. */
function continues(yaml: YamlDocument, kind: LineKind, words: string, indent: number): boolean {
  if (indent > yaml.indent) return true;
  if (kind === 'yaml') return !yaml.isFollowedBy(words);
  return kind === 'other' || kind === 'fragment';
}
