import { drawBlocks } from './blocks.js';
import { formatDate } from './dates.js';
import { el } from './dom.js';

/** `threadLink` is the label of the link to the message's thread, where it should have one. */
export function drawMessage(message, openThread) {
  const { ts, text, blocks, visibleTo, threadLink } = message;
  const content =
    blocks.length > 0 ? blocks : [{ type: 'section', text: { type: 'mrkdwn', text } }];
  const onclick = () => openThread(message.thread_ts ?? ts);
  return el(
    `article.${visibleTo ? 'ephemeral' : ''}`,
    {},
    el('div.avatar', { ariaHidden: 'true' }, 'U'),
    el(
      'div.body',
      {},
      el(
        'header',
        {},
        el('strong', {}, 'Unstick'),
        el('span.badge', {}, 'APP'),
        el('small', {}, formatDate(ts, '{time}')),
        visibleTo && el('small', {}, 'Only visible to you'),
      ),
      drawBlocks(content, ts),
      threadLink && el('button.link', { onclick }, threadLink),
    ),
  );
}
