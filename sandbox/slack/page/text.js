import { el } from './dom.js';
import { withEmoji } from './emoji.js';
import { decode, parseMrkdwn } from './mrkdwn.js';
import { nameOf } from './session.js';

/** The nodes for one of Block Kit's text objects. */
export function drawText(object) {
  if (!object) return [];
  if (object.type === 'mrkdwn') return parseMrkdwn(object.text, nameOf).map(drawNode);
  const text = decode(object.text);
  return [object.emoji === false ? text : withEmoji(text)];
}

function drawNode(node) {
  if (typeof node === 'string') return node;
  const link = node.href && { href: node.href, target: '_blank', rel: 'noreferrer' };
  return el(node.tag, link, node.children.map(drawNode));
}
