import { closest, distance } from 'fastest-levenshtein';

/** The candidate that `typed` is most likely a slip for, if any is near enough. */
export function suggest(typed: string, candidates: Iterable<string>): string | undefined {
  const others = [...candidates].filter((candidate) => candidate !== typed);
  const otherCase = others.find((candidate) => candidate.toLowerCase() === typed.toLowerCase());
  if (otherCase !== undefined || others.length === 0) return otherCase;
  const nearest = closest(typed, others);
  const slips = Math.min(3, Math.ceil(typed.length / 3));
  return distance(typed, nearest) <= slips ? nearest : undefined;
}

/** A sentence to append to an error, or nothing. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const meant = suggest(typed, candidates);
  return meant === undefined ? '' : ` Did you mean ${meant}?`;
}
