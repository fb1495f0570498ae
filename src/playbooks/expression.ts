import { Environment } from '@marcbachmann/cel-js';
import { plural } from '../text/phrases.ts';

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
  );

export type Scope = Record<string, unknown>;
type Program = (scope: Scope) => unknown;

const programs = new Map<string, Program>();

/** Throws if `source` is not CEL. */
export function compile(source: string): Program {
  const program = programs.get(source) ?? (environment.parse(source) as Program);
  programs.set(source, program);
  return program;
}

/** CEL has no undefined, and does not mix whole numbers with JavaScript's doubles. */
export function toCel(value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (Number.isInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, toCel(inner)]));
}
