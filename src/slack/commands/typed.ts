/** Reading what people type, as Slack and phone keyboards deliver it. */
import { UserError } from '../../errors.ts';
import { didYouMean } from '../../text/suggest.ts';

/** Takes out the links that Slack makes of names with dots, and the formatting around pasted text. */
export function unmangled(text: string): string {
  return text
    .replace(/<(?:https?:\/\/|mailto:|tel:)[^|<>]*\|([^<>]*)>/g, '$1')
    .replace(/<http:\/\/([^<>]*)>|<(https:\/\/[^<>]*)>/g, '$1$2')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&')
    .replace(/[`\u200B-\u200D\uFEFF]/g, '')
    .replace(/[“”„]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/(^|\s)[—–](?=\w\w)/g, '$1--')
    .replace(/[—–‑]/g, '-')
    .trim();
}

/** Quotes keep words together. An apostrophe inside a word is no quote. */
export function wordsOf(text: string): string[] {
  const words = unmangled(text).match(/[^\s"'=]*=?(?:"[^"]*"|'[^']*')(?=\s|$)|\S+/g) ?? [];
  return words.map((word) =>
    word.replace(/^([^"'=]*=)?(["'])(.*)\2$/s, '$1$3').replace(/^([*_])(\w[\w/.-]*\w)\1$/, '$2'),
  );
}

/** Takes `-n x`, `--namespace x` or `--namespace=x` out of `words`. */
export function takeOption(words: string[], ...names: string[]): string | undefined {
  const at = words.findIndex((word) => names.includes(word.toLowerCase().split('=')[0] ?? ''));
  if (at < 0) return undefined;
  const [word = ''] = words.splice(at, 1);
  const value = word.includes('=') ? word.slice(word.indexOf('=') + 1) : words.splice(at, 1)[0];
  if (!value) throw new UserError(`${word} needs a value.`);
  return value;
}

/** The one of `known` that was meant, whatever its capitals. */
export function oneOf(typed: string, known: readonly string[], what: string): string {
  const found = known.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (found !== undefined) return found;
  throw new UserError(`There is no ${what} "${typed}".${didYouMean(typed.toLowerCase(), known)}`);
}

/** The cluster named with `--cluster`, or all of them. */
export function takeClusters(words: string[], fleet: readonly string[]): readonly string[] {
  const named = takeOption(words, '--cluster', '--context', '-c');
  return named === undefined ? fleet : [oneOf(named, fleet, 'cluster')];
}
