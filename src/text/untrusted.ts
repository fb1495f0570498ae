import { clip } from './phrases.ts';

const HIDDEN = '[redacted]';

/** The ends of the names that credentials go by. */
const NAMED = String.raw`(?:password|passwd|secret|token|signature|credential|(?:api|access|secret|account|private|certificate)[_-]?key|key-data)`;
/** An error that quotes JSON escapes its quotes, sometimes twice. */
const QUOTED = String.raw`(?:"(?:[^"\\]|\\.)*"|\\+".*?\\+"|'[^']*')`;
/** Such as `automountServiceAccountToken: false`, or a volume's `secret: {…}`. */
const NOT_HARMLESS = String.raw`(?! ?(?:\{|[\\"]*(?:true|false|null)\b))`;

/** Controllers copy credentials into their error messages. These are the shapes they take. */
const SECRETS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]+-----|$)/g, HIDDEN],
  [/\b([Bb]earer|Basic) +(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,}/g, `$1 ${HIDDEN}`],
  [/\beyJ[\w-]{8,}\.[\w-]{8,}(\.[\w-]*)?/g, HIDDEN],
  [/\b(xox[a-z]|xapp|glpat)-[\w-]{8,}|\b(AKIA|ASIA)[A-Z\d]{16}\b/g, HIDDEN],
  [/\b(gh[pousr]_|github_pat_|AIza|hvs\.|sha256~)[\w-]{20,}/g, HIDDEN],
  [/(hooks\.slack\.com\/services\/|[?&]sig=)[^\s&"]+/g, `$1${HIDDEN}`],
  [/(:\/\/[^\s/:@]*):[^\s/]+@/g, `$1:${HIDDEN}@`],
  [/(--(?:token|password|certificate-key)[= ])\S+/g, `$1${HIDDEN}`],
  [
    new RegExp(String.raw`(${NAMED}(?:=|\\*" ?: ?))${NOT_HARMLESS}(?:${QUOTED}|[^\s&,;]+)`, 'gi'),
    `$1${HIDDEN}`,
  ],
  // CRI-O's "invalid username/password:" is followed by the registry's error.
  [/((?<!invalid username\/)\b(?:password|passwd|api[_-]?key): +)\S+/gi, `$1${HIDDEN}`],
  // After "token:" usually comes an error, so only what looks random is taken for a value.
  [
    new RegExp(String.raw`(${NAMED}: *[\\"]*)(?=[\w.+/=]*\d)[\w.+/=]{16,}[\w-]*`, 'gi'),
    `$1${HIDDEN}`,
  ],
  // An environment variable, in JSON or as Go prints it.
  [
    new RegExp(
      String.raw`([Nn]ame[\\": ]+[A-Z][A-Z\d_]*\\*",[\\" ]*[Vv]alue\\*"?: ?)${QUOTED}`,
      'g',
    ),
    `$1${HIDDEN}`,
  ],
];

/** Terminal escapes, other control characters, and the marks that reorder text on screen. */
const INVISIBLE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]+/gu;

/** Enough past the limit that a secret which straddles it is still recognised. */
const LOOKAHEAD = 512;

/** Text from a cluster or a user, as one bounded line with no credentials in it. */
export function tame(text: string, limit: number): string {
  let line = text
    .slice(0, limit + LOOKAHEAD)
    .split(INVISIBLE)
    .filter(Boolean)
    .join(' ');
  for (const [shape, replacement] of SECRETS) line = line.replace(shape, replacement);
  return clip(line, limit);
}

export function holdsSecret(text: string): boolean {
  return SECRETS.some(([shape]) => text.search(shape) >= 0);
}
