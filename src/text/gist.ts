import { tame } from './untrusted.ts';

/** Leaves room in a `why` for the sentences that lead to the message. */
const LIMIT = 280;
const HEAD = 100;
const LONGEST_MESSAGE = 4000;

const NOISE: [RegExp, string][] = [
  [/\b([\da-f]{12})[\da-f]{52}\b/g, '$1'],
  [/rpc error: code = (?:Unknown|Internal) desc = /g, ''],
  [/^\(combined from similar events\): /g, ''],
  [/https response error StatusCode: \d+, RequestID: [\w-]*, (?:api error )?/g, ''],
  [/ Encoded authorization failure message: \S+/g, ''],
  [/\\+"/g, '"'],
  [/\w+: One or more (?:other )?status conditions indicate [\w ]+: /g, ''],
  [/^The "[\w-]+" ingress controller reports \w+=\w+: /g, ''],
];

export function withoutNoise(message: string): string {
  return NOISE.reduce((text, [noise, replacement]) => text.replace(noise, replacement), message);
}

/**
 * A controller's error, short enough to read. Go wraps an error in what each caller was doing, so
 * the cause comes last, and it is the middle that is left out.
 */
export function gist(message: string | undefined): string | undefined {
  if (!message) return undefined;
  // A cut could part a credential from the words by which it is recognised.
  const text = withoutNoise(tame(message, LONGEST_MESSAGE));
  const characters = Array.from(text);
  if (characters.length <= LIMIT) return text;
  const head = characters.slice(0, HEAD).join('');
  const tail = characters.slice(HEAD - LIMIT).join('');
  return `${head.replace(/ \S*$/, '')} … ${tail.replace(/^\S* /, '')}`;
}
