import { CORE_SCHEMA, load, types, YAMLException, type LoadOptions, type Type } from 'js-yaml';
import { Fault, pastLimit, SAVE_AGAIN } from './fault.ts';
import { MAX_ALIAS_GROWTH, MAX_DEPTH } from './limits.ts';
import type { Piece } from './piece.ts';

declare module 'js-yaml' {
  export const types: { merge: Type };
  interface LoadOptions {
    maxDepth?: number;
  }
  interface State {
    anchorMap: Anchors;
  }
}

/** The anchors of one YAML document, which its pieces share. */
export type Anchors = Record<string, unknown>;

/** The core schema leaves timestamps as strings; kubectl also honours `<<`. */
const schema = CORE_SCHEMA.extend({ implicit: [types.merge] });

/** `kubectl get -o kyaml` prints braces like JSON, but leaves keys unquoted. */
const FLOW_YAML = /^\s*\{\s*[a-z]/;

export function parseJson(piece: Piece): unknown {
  if (FLOW_YAML.test(piece.text)) return parseYaml(piece, {});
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

export function parseYaml(piece: Piece, anchors: Anchors): unknown {
  const options: LoadOptions = { schema, maxDepth: MAX_DEPTH };
  const mayAlias = piece.text.includes('&') || piece.text.includes('*');
  if (mayAlias) options.listener = (_event, state) => void (state.anchorMap = anchors);

  const value = loadYaml(piece, options) ?? null;
  if (mayAlias) checkExpansion(value, piece);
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

export function tooDeep(line: number): Fault {
  return pastLimit(`values nest deeper than ${MAX_DEPTH} levels`, line);
}

function checkExpansion(root: unknown, piece: Piece): void {
  let allowance = piece.text.length * MAX_ALIAS_GROWTH;
  function visit(value: unknown, depth: number): void {
    if (depth > MAX_DEPTH) throw tooDeep(piece.line);
    allowance -= typeof value === 'string' ? value.length + 1 : 1;
    if (allowance < 0) {
      throw pastLimit(`aliases enlarge an object over ${MAX_ALIAS_GROWTH} times`, piece.line);
    }
    if (typeof value !== 'object' || value === null) return;
    for (const [key, child] of Object.entries(value)) {
      allowance -= key.length;
      visit(child, depth + 1);
    }
  }
  visit(root, 0);
}
