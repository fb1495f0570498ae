import { readFileSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { messageOf, UserError } from '../errors.ts';
import { parseDuration } from '../text/duration.ts';
import { didYouMean } from '../text/suggest.ts';

const FAULTS_SHOWN = 10;

export type Path = readonly PropertyKey[];

export interface YamlFile {
  path: string;
  content: unknown;
  /** `file:line` of a value, or of the nearest thing around it that is there. */
  locate(path: Path): string;
}

export function readYamlFile(path: string): YamlFile {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${path}:${lineCounter.linePos(offset).line}`;
  let document: Document;
  let content: unknown;
  try {
    document = parseDocument(readFileSync(path, 'utf8'), {
      lineCounter,
      prettyErrors: false,
      merge: true,
    });
    if (document.errors.length === 0) content = document.toJS();
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
  const [fault] = document.errors;
  if (fault) throw new UserError(`${at(fault.pos[0])}: this is not valid YAML. ${fault.message}.`);
  return { path, content, locate: (inside) => at(offsetOf(document, inside)) };
}

function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = path.length === 1 ? document.contents : document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

/** Throws an error with the file, line and fix of each fault. */
export function parseYamlFile<T>(file: YamlFile, schema: z.ZodType<T>): T {
  const result = schema.safeParse(file.content ?? {}, { error: wordingOf });
  if (result.success) return result.data;
  const lines = result.error.issues.map((issue) => {
    const path =
      issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    return faultAt(file, path, issue.message);
  });
  throw new UserError(lines.slice(0, FAULTS_SHOWN).join('\n'));
}

export function faultAt(file: YamlFile, path: Path, message: string): string {
  return `${file.locate(path)}: ${z.core.toDotPath(path) || 'the file'} ${message}`;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text (put it in quotes)',
  array: 'a list',
  object: 'a set of "key: value" lines',
  record: 'a set of "key: value" lines',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

function wordingOf(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape as object) : [];
    const hint = didYouMean(issue.keys[0] ?? '', known) || ` Use one of: ${known.join(', ')}.`;
    return `is not a known setting.${hint}`;
  }
  if (issue.input === undefined) return 'is missing. Add it.';
  if (issue.code === 'invalid_type')
    return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}.`;
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.join(', ')}.`;
  return undefined;
}

export const duration = z.union([z.string(), z.number()]).transform((value, context) => {
  const ms = parseDuration(String(value));
  if (ms === undefined)
    context.addIssue('must be a duration with its unit, such as 90s, 15m or 2h.');
  return ms ?? z.NEVER;
});
