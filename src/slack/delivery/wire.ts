/** What goes to Slack with a message, and what Slack's refusals mean. */
import type { MessageMetadata } from '@slack/types';
import { type Message, section, small } from '../views/blocks.ts';
import { refusalOf } from '../web.ts';

/** Travels unseen with a card or a digest, so that it can be recognised when Redis is lost. */
export interface Tag {
  /** The incident or the digest. */
  id: string;
  open: boolean;
  /** A digest has neither. */
  cluster?: string;
  cause?: string;
}

export interface Tagged extends Message {
  tag?: Tag;
}

/** One of the bot's own messages, as Slack gives it back. */
export interface Own {
  ts: string;
  text?: string;
  bot_id?: string;
  metadata?: { event_payload?: Partial<Tag> & { key?: string } };
}

const EVENT_TYPE = 'unstick_post';
/** With these answers Slack does not promise that nothing happened. */
const UNCERTAIN = new Set([
  'internal_error',
  'fatal_error',
  'request_timeout',
  'service_unavailable',
]);

const GONE = new Set([
  'message_not_found',
  'channel_not_found',
  'is_archived',
  'cant_update_message',
  'edit_window_closed',
]);
const UNFIT = new Set([
  'invalid_blocks',
  'invalid_blocks_format',
  'msg_blocks_too_long',
  'msg_too_long',
]);

export function isGone(error: unknown): boolean {
  return GONE.has(refusalOf(error) ?? '');
}

export function isFinal(error: unknown): boolean {
  const refusal = refusalOf(error);
  return refusal !== undefined && !UNCERTAIN.has(refusal);
}

/** Blocks that Slack will never take must cost neither the alert nor those that wait behind it. */
export async function send<T>(
  key: string,
  { text, blocks, tag }: Tagged,
  call: (content: Message & { metadata: MessageMetadata }) => Promise<T>,
): Promise<T> {
  const metadata = { event_type: EVENT_TYPE, event_payload: { key, ...tag } };
  return call({ text, blocks, metadata }).catch((error: unknown) => {
    if (!UNFIT.has(refusalOf(error) ?? '')) throw error;
    const rest = 'Slack refused the rest of this message. `unstick diagnose` shows it all.';
    return call({ text, blocks: [...section(text), ...small(rest)], metadata });
  });
}
