/** Slack's markup. Whatever comes from a cluster or a person goes through `plain`, `code` or `fenced`. */
import { clip } from '../../text/phrases.ts';

/** Escaping can make text five times longer, so limits apply to the escaped text. */
function escaped(text: string, limit: number): string {
  const safe = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return clip(safe, limit).replace(/&[a-z]*…$/, '…');
}

/** Slack cannot escape backticks or asterisks, so they become look-alikes. */
export function plain(text: string, limit = 700): string {
  return escaped(text.replaceAll('`', 'ˋ').replaceAll('*', '∗'), limit);
}

export function code(text: string, limit = 200): string {
  return `\`${escaped(text.replaceAll('`', 'ˋ').replaceAll('\n', ' '), limit)}\``;
}

export function fenced(lines: readonly string[], limit = 1500): string {
  return `\`\`\`${escaped(lines.join('\n').replaceAll('`', 'ˋ'), limit)}\`\`\``;
}

export function link(url: string, title: string): string {
  return `<${escaped(url.replaceAll('|', '%7C').replaceAll(' ', '%20'), 1000)}|${plain(title, 150)}>`;
}

/** A user or a user group. */
export function mention(id: string): string {
  return id.startsWith('S') ? `<!subteam^${id}>` : `<@${id}>`;
}

export function mentions(ids: readonly string[], separator = ' '): string {
  return ids.map(mention).join(separator);
}

const MOST_TO_ASK = 5;

/** A sentence to append. It calls nobody, as long as it is in an edit or a private answer. */
export function whomToAsk(ids: readonly string[]): string {
  return ids.length > 0 ? ` Ask ${mentions([...new Set(ids)].slice(0, MOST_TO_ASK), ' or ')}.` : '';
}

function date(ms: number, format: string): string {
  const fallback = `${new Date(ms).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  return `<!date^${Math.floor(ms / 1000)}^${format}|${fallback}>`;
}

/** "3 hours ago". Slack keeps it current, so a card needs no edit to age. */
export function ago(ms: number): string {
  return date(ms, '{ago}');
}

/** In the reader's time zone. */
export function at(ms: number): string {
  return date(ms, '{date_short_pretty} {time}');
}
