import { listed, shellWord } from '../text/phrases.ts';
import { tame } from '../text/untrusted.ts';
import { evaluate, isAbsence, type Scope, summaryOf, textOf } from './expression.ts';

const PLACEHOLDER = /\{\{(.+?)\}\}/gs;
/** Room for a controller's message, with some of the 600 characters of `why` left over. */
const VALUE_LIMIT = 360;
const WORDS_IN_COMMAND = 20;

export function expressionsIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, source = '']) => source);
}

/** The expression, when a template is nothing else. */
export function soleExpression(template: string): string | undefined {
  const [source] = expressionsIn(template);
  return template.trim() === `{{${source}}}` ? source : undefined;
}

export function substitute(template: string, fill: (source: string, at: number) => string): string {
  return template.replace(PLACEHOLDER, (_, source: string, at: number) => fill(source, at));
}

/** Fills in one playbook entry. A faulty expression is reported, and reads as unknown. */
export class Filler {
  constructor(
    private readonly scope: Scope,
    private readonly onFault: (fault: string) => void,
    /** Set when the scope holds a cluster's object, which may lack any field. */
    private readonly allowsAbsence = false,
  ) {}

  /** A list reads as "a, b, c and 4 more". */
  words(template: string): string {
    return this.#fill(template, (values) => listed(values)).replace(/ {2,}/g, ' ');
  }

  /** Each value is one shell word, and an option only if the expression itself spells it. */
  command(template: string): string {
    return this.#fill(template, (values, source, at) => {
      const quote = endsInQuotes(template.slice(0, at)) ? harmless : shellWord;
      const word = (value: string): string =>
        source.includes(`"${value}"`) || source.includes(`'${value}'`)
          ? quote(value)
          : quote(operand(value));
      return values.slice(0, WORDS_IN_COMMAND).map(word).join(' ');
    });
  }

  url(template: string): string {
    return this.#fill(template, (values) => values.map(encodeURIComponent).join());
  }

  /** For text to paste elsewhere: a list is one item a line. */
  lines(template: string): string {
    return this.#fill(template, (values) => values.slice(0, WORDS_IN_COMMAND).join('\n'));
  }

  /** Undefined when the answer is not known. */
  test(source: string): boolean | undefined {
    const value = this.#evaluate(source);
    return typeof value === 'boolean' ? value : undefined;
  }

  #fill(template: string, join: (values: string[], source: string, at: number) => string): string {
    const filled = substitute(template, (source, at) => {
      const value = this.#evaluate(source);
      return join((Array.isArray(value) ? value : [value]).map(shown), source, at);
    });
    return filled.trim();
  }

  #evaluate(source: string): unknown {
    try {
      return evaluate(source, this.scope);
    } catch (error) {
      if (this.allowsAbsence && isAbsence(error)) return null;
      this.onFault(`"${source.trim()}" failed: ${summaryOf(error)}`);
      return null;
    }
  }
}

/** A pod may name its claim `--server=…`, which would send the reader's credentials there. */
function operand(value: string): string {
  return /^-\D/.test(value) ? ` ${value}` : value;
}

function endsInQuotes(start: string): boolean {
  const closed = /^(\\.|'[^']*'|"(\\.|[^"\\])*"|[^'"\\])*$/s;
  return !closed.test(substitute(start, () => ''));
}

/** Within an author's quotes ours would undo them, and the text may be JSON or another shell's. */
function harmless(value: string): string {
  return value.replace(/[^\p{L}\p{N}_ @%+=:,./-]/gu, '_');
}

function shown(value: unknown): string {
  if (typeof value === 'string') return tame(value, VALUE_LIMIT);
  return textOf(value) ?? 'unknown';
}
