import { WebAPIRateLimitedError } from '@slack/web-api';
import { randomUUID } from 'node:crypto';
import { type Database, RETENTION_MS } from '../../incidents/redis/database.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import type { Message } from '../views/blocks.ts';
import { refusalOf, SLACK_TIMEOUT_MS, type Workspace } from '../web.ts';
import { Later, Pace } from './pace.ts';

export interface Posted {
  channel: string;
  ts: string;
}

export interface Destination {
  channel: string;
  thread?: string;
  /** Show a reply in the channel too. */
  broadcast?: boolean;
}

/** Stored before a post is sent. Whoever finds one must look in Slack before posting again. */
interface Intent {
  attempt: string;
  sentAt: number;
  lookAfter: number;
}

/** A post whose request failed may still be stored a moment later. */
const SETTLE_MS = 1500;
const CLOCK_SKEW_MS = 2 * MINUTE;
const EVENT_TYPE = 'unstick_post';
const QUIET_LINKS = { unfurl_links: false, unfurl_media: false } as const;
/** With these answers Slack does not promise that nothing happened. */
const UNCERTAIN = new Set([
  'internal_error',
  'fatal_error',
  'request_timeout',
  'service_unavailable',
]);

/** Posts each message once, though Slack has no idempotency key and workers die. */
export class Poster {
  readonly #pace = new Pace();

  constructor(
    private readonly workspace: Workspace,
    private readonly database: Database,
  ) {}

  /** `key` names the message. A second call returns the first one's post. */
  async postOnce(
    key: string,
    to: Destination,
    message: Message,
  ): Promise<Posted & { isNew?: boolean }> {
    const name = `post:${key}`;
    const known = await this.database.read<Posted | Intent>(name);
    if (known && 'ts' in known) return known;
    if (known && Date.now() < known.lookAfter) throw new Later();
    const found = known && (await this.#find(key, to, known.sentAt));
    if (found) return this.#settle(name, found, false);

    this.#pace.take('post', to.channel);
    const now = Date.now();
    const intent = {
      attempt: randomUUID(),
      sentAt: known?.sentAt ?? now,
      lookAfter: now + SLACK_TIMEOUT_MS + SETTLE_MS,
    };
    if (!(await this.#swap(name, known, intent))) throw new Later();
    try {
      const posted = await this.#post(key, to, message);
      const counted = await this.#settle(name, posted, true);
      return { ...counted, isNew: counted.ts === posted.ts };
    } catch (error) {
      this.#pace.backOff(error, 'post', to.channel);
      const refusal = refusalOf(error);
      const isCertain =
        error instanceof WebAPIRateLimitedError ||
        (refusal !== undefined && !UNCERTAIN.has(refusal));
      await this.#swap(
        name,
        intent,
        isCertain ? known : { ...intent, lookAfter: Date.now() + SETTLE_MS },
      );
      throw error;
    }
  }

  /** False when someone has deleted the message. */
  async edit({ channel, ts }: Posted, message: Message): Promise<boolean> {
    this.#pace.take('edit');
    try {
      await this.workspace.web.chat.update({ channel, ts, ...message, parse: 'none' });
      return true;
    } catch (error) {
      if (
        ['message_not_found', 'channel_not_found', 'is_archived'].includes(refusalOf(error) ?? '')
      )
        return false;
      this.#pace.backOff(error, 'edit');
      throw error;
    }
  }

  async #post(
    key: string,
    { channel, thread, broadcast }: Destination,
    message: Message,
  ): Promise<Posted> {
    const metadata = { event_type: EVENT_TYPE, event_payload: { key } };
    const common = { channel, ...message, ...QUIET_LINKS, metadata };
    const inThread = thread
      ? { ...common, thread_ts: thread, reply_broadcast: broadcast ?? false }
      : common;
    const posted = await this.workspace.web.chat.postMessage(inThread as typeof common);
    return { channel: posted.channel ?? channel, ts: posted.ts ?? '' };
  }

  /** The first post to be recorded counts. A worker that was paused mid-post removes its own. */
  async #settle(name: string, posted: Posted, isOwn: boolean): Promise<Posted> {
    for (;;) {
      const known = await this.database.read<Posted | Intent>(name);
      if (known && 'ts' in known) {
        if (isOwn && known.ts !== posted.ts) await this.workspace.web.chat.delete(posted);
        return known;
      }
      if (await this.#swap(name, known, posted)) return posted;
    }
  }

  async #find(
    key: string,
    { channel, thread }: Destination,
    sentAt: number,
  ): Promise<Posted | undefined> {
    this.#pace.take('read');
    const query = {
      channel,
      ts: thread,
      oldest: String((sentAt - CLOCK_SKEW_MS) / SECOND),
      include_all_metadata: true,
      limit: 200,
    };
    type Page = {
      messages?: { ts: string; bot_id?: string; metadata?: { event_payload?: { key?: string } } }[];
    };
    try {
      for await (const page of this.workspace.web.paginate(
        thread ? 'conversations.replies' : 'conversations.history',
        query,
      )) {
        const own = (page as Page).messages?.find(
          ({ bot_id, metadata }) =>
            bot_id === this.workspace.botId && metadata?.event_payload?.key === key,
        );
        if (own) return { channel, ts: own.ts };
      }
    } catch (error) {
      const refusal = refusalOf(error);
      // Where the bot may not read the channel, a second card is better than none.
      if (refusal !== undefined && !UNCERTAIN.has(refusal)) return undefined;
      this.#pace.backOff(error, 'read');
      throw error;
    }
    return undefined;
  }

  #swap(name: string, from: object | undefined, to: object | undefined): Promise<boolean> {
    return this.database.commit({
      expect: [[['GET', name], from ? JSON.stringify(from) : '']],
      commands: [to ? ['SET', name, JSON.stringify(to), 'PX', RETENTION_MS] : ['DEL', name]],
    });
  }
}
