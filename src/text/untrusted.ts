import { clip } from './phrases.ts';

const HIDDEN = '[redacted]';

/** Controllers copy credentials into their error messages. These are the shapes they take. */
const SECRETS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]+-----|$)/g, HIDDEN],
  [/\b(Bearer|Basic) +(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,}/g, `$1 ${HIDDEN}`],
  [/\beyJ[\w-]{8,}\.[\w-]{8,}(\.[\w-]*)?/g, HIDDEN],
  [/\b(xox[a-z]|xapp|glpat)-[\w-]{8,}|\bgh[pousr]_\w{20,}|\b(AKIA|ASIA)[A-Z\d]{16}\b/g, HIDDEN],
  [/(:\/\/[^\s/:@]*):[^\s/]+@/g, `$1:${HIDDEN}@`],
  [/(--token[= ])\S+/g, `$1${HIDDEN}`],
  [
    /((?:password|passwd|secret|token|signature|credential|(?:api|access|secret)[_-]?key)(?:=|"\s?:\s?))("[^"]*"|'[^']*'|[^\s&,;]+)/gi,
    `$1${HIDDEN}`,
  ],
  [/(\b(?:password|passwd|api[_-]?key): )\S+/gi, `$1${HIDDEN}`],
];

/** Terminal escapes, other control characters, and the marks that reorder text on screen. */
const INVISIBLE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]+/gu;

/** Enough past the limit that a secret which straddles it is still recognised. */
const LOOKAHEAD = 512;

/** Text from a cluster or a user, as one bounded line with no credentials in it. */
export function tame(text: string, limit: number): string {
  let line = text.slice(0, limit + LOOKAHEAD);
  for (const [shape, replacement] of SECRETS) line = line.replace(shape, replacement);
  return clip(line.split(INVISIBLE).filter(Boolean).join(' '), limit);
}

export function holdsSecret(text: string): boolean {
  return SECRETS.some(([shape]) => text.search(shape) >= 0);
}
