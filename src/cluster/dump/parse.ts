import { CORE_SCHEMA, load, types, YAMLException, type LoadOptions, type Type } from 'js-yaml';
import { Fault, pastLimit, SAVE_AGAIN, tooDeep, tooLarge } from './fault.ts';
import { MAX_ALIAS_GROWTH, MAX_DEPTH, MAX_OBJECT_CHARS } from './limits.ts';
import type { Piece } from './piece.ts';

declare module 'js-yaml' {
  export const types: { merge: Type };
  interface LoadOptions {
    maxDepth?: number;
  }
  interface State {
    anchorMap: Record<string, unknown>;
  }
}

/** What the pieces of one YAML document share, as an item may refer to an earlier one. */
export class Aliases {
  readonly anchors: Record<string, unknown> = Object.create(null);
  /** The characters that the rest of the document may expand to. */
  allowance = 0;
}

/** The core schema leaves timestamps as strings; kubectl also honours `<<`. */
const schema = CORE_SCHEMA.extend({ implicit: [types.merge] });

/** `kubectl get -o kyaml` prints braces like JSON, but leaves keys unquoted. */
const FLOW_YAML = /^\s*\{\s*[a-z]/;

export function parseJson(piece: Piece): unknown {
  if (FLOW_YAML.test(piece.text)) return parseYaml(piece, new Aliases());
  try {
    return JSON.parse(piece.text);
  } catch (error) {
    // V8's message quotes the input, and only sometimes has a position.
    const position = / at position (\d+)(?: \(.*\))?$/.exec(String(error))?.[1];
    const what = position ? 'this line' : 'the value that starts here';
    const line = piece.lineAt(position ? Number(position) : piece.text.search(/\S/));
    throw new Fault(`${what} is not valid JSON. ${SAVE_AGAIN}`, line);
  }
}

export function parseYaml(piece: Piece, aliases: Aliases): unknown {
  aliases.allowance += piece.text.length * MAX_ALIAS_GROWTH;
  const options: LoadOptions = { schema, maxDepth: MAX_DEPTH };
  const mayAlias = piece.text.includes('&') || piece.text.includes('*');
  if (mayAlias) options.listener = (_event, state) => void (state.anchorMap = aliases.anchors);

  const value = loadYaml(piece, options) ?? null;
  if (mayAlias) aliases.allowance -= expandedSize(value, piece, aliases.allowance);
  // js-yaml's strings are slices that would keep the whole source alive; JSON.parse makes copies.
  return JSON.parse(JSON.stringify(value));
}

function loadYaml(piece: Piece, options: LoadOptions): unknown {
  try {
    return load(piece.text, options);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = piece.line + (error.mark?.line ?? 0);
    if (error.reason.includes('maxDepth')) throw tooDeep(line);
    // A reason quotes the input only after its opening words.
    const reason = /^[a-z ]*/i.exec(error.reason)?.[0].trim();
    throw new Fault(`this is not valid YAML (${reason}). ${SAVE_AGAIN}`, line);
  }
}

function expandedSize(root: unknown, piece: Piece, allowance: number): number {
  let size = 0;
  function visit(value: unknown, depth: number): void {
    if (depth > MAX_DEPTH) throw tooDeep(piece.line);
    size += typeof value === 'string' ? value.length + 1 : 1;
    if (size > MAX_OBJECT_CHARS) throw tooLarge(piece.line);
    if (size > allowance) {
      throw pastLimit(`aliases enlarge a document over ${MAX_ALIAS_GROWTH} times`, piece.line);
    }
    if (typeof value !== 'object' || value === null) return;
    for (const [key, child] of Object.entries(value)) {
      size += key.length;
      visit(child, depth + 1);
    }
  }
  visit(root, 0);
  return size;
}
