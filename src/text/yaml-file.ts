import { readFileSync, statSync } from 'node:fs';
import { decodeBuffer } from 'encoding-sniffer';
import { CORE_SCHEMA, loadAll, types, YAMLException } from 'js-yaml';
import { z } from 'zod';
import { messageOf, UserError } from '../errors.ts';
import { parseDuration } from './duration.ts';
import { didYouMean } from './suggest.ts';
import { lineOf, type Path } from './yaml-lines.ts';

export type { Path };

const FAULTS_SHOWN = 10;
/** The most that a ConfigMap holds. */
const SIZE_LIMIT = 1024 * 1024;
const YAML_WITH_MERGE = CORE_SCHEMA.extend({ implicit: [types.merge] });

/** One document of a file. */
export interface YamlFile {
  path: string;
  content: unknown;
  /** `file:line` of a value, or of the nearest thing around it that is there. */
  locate(path: Path): string;
}

/** The documents that hold something. A file may be all comments, but a blank one is a mishap. */
export function readYamlDocuments(path: string): YamlFile[] {
  const text = textOf(path);
  if (text.trim() === '') throw new UserError(`${path} is empty. Fill it in, or remove it.`);
  return parsed(text, path)
    .map((content, at) => ({
      path,
      content,
      locate: (inside: Path) => `${path}:${lineOf(text, at, inside)}`,
    }))
    .filter(({ content }) => content !== null && content !== undefined);
}

export function readYamlFile(path: string): YamlFile {
  const [first, second] = readYamlDocuments(path);
  if (second) {
    throw new UserError(`${second.locate([])}: a second document starts here. Remove the "---".`);
  }
  return first ?? { path, content: undefined, locate: () => `${path}:1` };
}

function textOf(path: string): string {
  try {
    if (statSync(path).size > SIZE_LIMIT) throw new Error('it is larger than 1 MiB.');
    // Three bytes hold any byte order mark, and are too few for the library's HTML rules to apply.
    return decodeBuffer(readFileSync(path), { defaultEncoding: 'utf-8', maxBytes: 3 });
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

function parsed(text: string, path: string): unknown[] {
  try {
    return loadAll(text, undefined, { schema: YAML_WITH_MERGE });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const lines = text.split(/\r\n?|\n/);
    const at = Math.min(error.mark?.line ?? 0, lines.length - 1);
    const fault = `this is not valid YAML (${error.reason}).${fixFor(lines[at] ?? '', text)}`;
    throw new UserError(`${path}:${at + 1}: ${fault}`);
  }
}

function fixFor(line: string, text: string): string {
  if (/^```/m.test(text)) return ' Remove the ``` lines.';
  if (text.includes('\u00A0')) return ' Replace the no-break spaces with plain ones.';
  if (/^ *\t/.test(line)) return ' Indent with plain spaces.';
  return /: +([{!*&@%`]|.*: )/.test(line)
    ? ' If the value is text or CEL, put it in quotes, or on the next line after ">-".'
    : '';
}

/** Throws an error with the file, line and fix of each fault. */
export function parseYamlFile<T>(file: YamlFile, schema: z.ZodType<T>): T {
  // zod generates code for each schema, which repays only many parses.
  const result = schema.safeParse(file.content ?? {}, { error: wordingOf, jitless: true });
  if (result.success) return result.data;
  const lines = result.error.issues
    .flatMap(innermost)
    .slice(0, FAULTS_SHOWN)
    .map((issue) => {
      const unknownKey = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
      return faultAt(file, [...issue.path, ...unknownKey], issue.message);
    })
    .sort(new Intl.Collator('en', { numeric: true }).compare);
  throw new UserError(lines.join('\n'));
}

/** Where a value may take several forms, the faults of the form that was meant. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  const isOtherForm = ({ code, path }: z.core.$ZodIssue): boolean =>
    code === 'invalid_type' && path.length === 0;
  let inner: z.core.$ZodIssue[] | undefined;
  if (issue.code === 'invalid_key') inner = issue.issues;
  if (issue.code === 'invalid_union') {
    inner = issue.errors.find((form) => !form.some(isOtherForm)) ?? issue.errors[0];
  }
  if (!inner?.length) return [issue];
  return inner.flatMap((one) => innermost({ ...one, path: [...issue.path, ...one.path] }));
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
  const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape as object) : [];
  if (issue.code === 'unrecognized_keys') {
    const hint = didYouMean(issue.keys[0] ?? '', known) || ` Use one of: ${known.join(', ')}.`;
    return `is not a known setting.${hint}`;
  }
  if (issue.input === undefined) return 'is missing. Add it.';
  if (issue.input === null) return 'is empty. Give it a value, in quotes if it starts with #.';
  if (issue.code === 'invalid_type') {
    const keys = known.length > 0 ? ` Its keys are: ${known.join(', ')}.` : '';
    return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}.${keys}`;
  }
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.join(', ')}.`;
  return undefined;
}

export const duration = z.union([z.string(), z.number()]).transform((value, context) => {
  const ms = parseDuration(String(value));
  if (ms === undefined)
    context.addIssue('must be a duration with its unit, such as 90s, 15m or 2h.');
  return ms ?? z.NEVER;
});
