/**
 * Parses Slack's mrkdwn into strings and `{ tag, children, href? }` nodes. Entities are decoded
 * last, so what an app escaped can never become a link or a mention.
 */
import { formatDate } from './dates.js';
import { withEmoji } from './emoji.js';

const BLOCK = /\n?```\n?(?<fence>[^]+?)\n?```\n?|(?<quote>(?:^(?:>|&gt;).*\n?)+)/gm;
const INLINE =
  /`(?<code>[^`\n]+)`|<(?<angle>[^<>\n]+)>|(?<![\p{L}\p{N}])(?<mark>[*_~])(?!\s)(?<marked>(?:`[^`\n]+`|<[^<>\n]+>|[^\n`<])+?)\k<mark>(?![\p{L}\p{N}])/gu;
// Slack reads links and mentions even inside code.
const ANGLE = /<(?<angle>[^<>\n]+)>/g;
const MARKS = { '*': 'strong', _: 'em', '~': 's' };

export function decode(text) {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

/** `nameOf` gives the name of a user, group or channel ID. */
export function parseMrkdwn(source, nameOf) {
  const literal = (text) => scan(text, ANGLE, ({ angle }) => reference(angle, nameOf), decode);
  const inline = (text) => scan(text, INLINE, span, (rest) => withEmoji(decode(rest)));

  function span({ code, angle, mark, marked }) {
    if (code) return { tag: 'code', children: literal(code) };
    if (angle) return reference(angle, nameOf);
    return { tag: MARKS[mark], children: inline(marked) };
  }

  function block({ fence, quote }) {
    if (fence) return { tag: 'pre', children: literal(fence) };
    return { tag: 'blockquote', children: inline(quote.replace(/^(>|&gt;) ?/gm, '').trimEnd()) };
  }

  return scan(source, BLOCK, block, inline);
}

function scan(text, pattern, onMatch, onRest) {
  const nodes = [];
  let position = 0;
  for (const match of text.matchAll(pattern)) {
    nodes.push(onRest(text.slice(position, match.index)), onMatch(match.groups));
    position = match.index + match[0].length;
  }
  return [...nodes, onRest(text.slice(position))].flat().filter(Boolean);
}

function reference(body, nameOf) {
  const [target, ...rest] = decode(body).split('|');
  const label = rest.join('|');
  const mention = (text) => ({ tag: 'span.mention', children: [text] });

  if (/^(https?|mailto):/.test(target))
    return { tag: 'a', href: target, children: [label || target] };
  if (/^!(here|channel|everyone)$/.test(target)) return mention(`@${target.slice(1)}`);
  if (target.startsWith('!date^')) {
    const [, seconds, format] = target.split('^');
    return formatDate(seconds, format) ?? label;
  }
  const [, sigil, id] = /^(@|#|!subteam\^)(\w+)$/.exec(target) ?? [];
  if (id) return mention(`${sigil === '#' ? '#' : '@'}${nameOf(id) ?? (label || id)}`);
  return `<${decode(body)}>`;
}
