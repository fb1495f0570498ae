import { createRequire } from 'node:module';
import {
  type ASTNode,
  Environment,
  EvaluationError,
  Optional,
  type ParseResult,
} from '@marcbachmann/cel-js';
import type * as Re2 from 're2js';
import { messageOf } from '../errors.ts';
import { formatDuration, SECOND } from '../text/duration.ts';
import { plural } from '../text/phrases.ts';
import { tame } from '../text/untrusted.ts';
import { rewritten } from './syntax.ts';

export type Scope = Record<string, unknown>;

/**
 * Cost is counted, not timed, so that a busy machine never makes a playbook faulty. A step is one
 * turn of a loop. This many take some tens of milliseconds.
 */
const STEP_LIMIT = 100_000;
const CHARACTERS_A_STEP = 16;
const PATTERNS_KEPT = 500;

export class TooSlow extends Error {}
const tooSlow = new TooSlow(`it takes more than ${STEP_LIMIT} steps`);

let steps = 0;
let deadline = 0;

/** Every step so far. Subtract an earlier reading to learn what some evaluations cost. */
export function stepsTaken(): number {
  return steps;
}

function charge(cost: number): void {
  steps += cost;
  if (steps > deadline) throw tooSlow;
}

const patterns = new Map<string, Re2.RE2JS>();

/** Throws if `source` is not in RE2's syntax. */
export function patternOf(source: string): Re2.RE2JS {
  const known = patterns.get(source);
  if (known) return known;
  // Loaded on first use, since most playbooks have no pattern.
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
  const pattern = RE2JS.compile(source);
  if (patterns.size === PATTERNS_KEPT) patterns.clear();
  patterns.set(source, pattern);
  return pattern;
}

const environment = new Environment({
  unlistedVariablesAreDyn: true,
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
})
  .registerFunction('plural(int, string): string', (count: bigint, one: string) =>
    plural(Number(count), one),
  )
  .registerFunction(
    'plural(int, string, string): string',
    (count: bigint, one: string, many: string) => plural(Number(count), one, many),
  )
  .registerFunction('string.matches_re2(string): bool', (text: string, pattern: string) => {
    charge(Math.ceil(text.length / CHARACTERS_A_STEP));
    return patternOf(pattern).test(text);
  })
  .registerFunction('list.counted(): dyn', counted)
  .registerFunction('map.counted(): dyn', counted);

function counted(items: object): object {
  charge(Array.isArray(items) ? items.length : Object.keys(items).length);
  return items;
}

const syntaxTrees = new Map<string, ASTNode>();
const programs = new Map<string, ParseResult>();

/** The expression as it was written. Throws if `source` is not CEL. */
export function syntaxOf(source: string): ASTNode {
  const tree = syntaxTrees.get(source) ?? environment.parse(source).ast;
  syntaxTrees.set(source, tree);
  return tree;
}

/** The type of an expression's value, often `dyn`. Throws if its parts do not fit together. */
export function typeOfExpression(source: string): string {
  const { type = 'dyn', error } = environment.check(rewritten(source, syntaxOf(source)));
  if (error) throw error;
  return type;
}

/** An empty optional is null. Throws `TooSlow`, or whatever the expression does. */
export function evaluate(source: string, scope: Scope): unknown {
  let program = programs.get(source);
  if (!program)
    programs.set(source, (program = environment.parse(rewritten(source, syntaxOf(source)))));

  // A key is absent on most objects, and recording a stack for each would be most of the cost.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  deadline = steps + STEP_LIMIT;
  try {
    const value: unknown = program(scope);
    // `||` and `exists` may swallow an error.
    if (steps > deadline) throw tooSlow;
    return value instanceof Optional ? value.orValue(null) : value;
  } catch (error) {
    throw steps > deadline ? tooSlow : error;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

const ABSENCES = new Set(['no_such_key', 'index_out_of_bounds', 'optional_value_missing']);

/** Whether an evaluation failed only for want of a field. */
export function isAbsence(error: unknown): boolean {
  return error instanceof EvaluationError && ABSENCES.has(error.code);
}

export function summaryOf(error: unknown): string {
  const [line = ''] = messageOf(error).split('\n');
  const worded = line
    .replace('matches_re2', 'matches')
    .replace('.counted()', ' as a list')
    .replace('character: \u00A0', 'no-break space. Type a plain one');
  const isTextForTime = /overload.*Timestamp/.test(line) && line.includes('string');
  return tame(worded, 160) + (isTextForTime ? '. Wrap the field in timestamp()' : '');
}

/** Undefined for null, lists and maps. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'bigint' || typeof value === 'number' || typeof value === 'boolean') {
    return String(value);
  }
  if (value instanceof Date) return value.toJSON()?.replace('.000Z', 'Z');
  if (value?.constructor?.name !== 'Duration') return undefined;
  return formatDuration(Number((value as { seconds: bigint }).seconds) * SECOND);
}

/** CEL has no undefined, and does not mix whole numbers with JavaScript's doubles. */
export function toCel(value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (Number.isInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, toCel(inner)]));
}

export function fromCel(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (Array.isArray(value)) return value.map(fromCel);
  if (typeof value !== 'object' || value === null) return value;
  return (
    textOf(value) ??
    Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, fromCel(inner)]))
  );
}
