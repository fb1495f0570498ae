import { WebAPIRateLimitedError } from '@slack/web-api';
import { randomUUID } from 'node:crypto';
import { type Database, RETENTION_MS } from '../../incidents/redis/database.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import { SLACK_TIMEOUT_MS, type Workspace } from '../web.ts';
import { Later, Pace } from './pace.ts';
import { isFinal, isGone, type Own, send, type Tagged } from './wire.ts';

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
const QUIET_LINKS = { unfurl_links: false, unfurl_media: false } as const;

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
    message: Tagged,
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
      const isCertain = error instanceof WebAPIRateLimitedError || isFinal(error);
      await this.#swap(
        name,
        intent,
        isCertain ? known : { ...intent, lookAfter: Date.now() + SETTLE_MS },
      );
      throw error;
    }
  }

  /** False when someone has deleted the message. `doubt` runs whenever what it shows is uncertain. */
  async edit(
    key: string,
    { channel, ts }: Posted,
    message: Tagged,
    doubt?: () => Promise<void>,
  ): Promise<boolean> {
    this.#pace.take('edit');
    await doubt?.();
    try {
      await send(key, message, (content) =>
        this.workspace.web.chat.update({ channel, ts, ...content, parse: 'none' }),
      );
      return true;
    } catch (error) {
      if (isGone(error)) return false;
      this.#pace.backOff(error, 'edit');
      await doubt?.();
      throw error;
    }
  }

  /** The bot's messages in a channel, newest first, or in a thread. None where it may not read. */
  async *own(
    { channel, thread }: Destination,
    since: number,
    mostPages = Infinity,
  ): AsyncGenerator<Own> {
    this.#pace.take('read');
    const method = thread ? 'conversations.replies' : 'conversations.history';
    const oldest = (since / SECOND).toFixed(6);
    const query = { channel, ts: thread, oldest, include_all_metadata: true, limit: 200 };
    let pages = 0;
    try {
      for await (const page of this.workspace.web.paginate(method, query)) {
        const { messages = [] } = page as { messages?: Own[] };
        yield* messages.filter(({ bot_id }) => bot_id === this.workspace.botId);
        if (++pages === mostPages) return;
      }
    } catch (error) {
      // A second card is better than none.
      if (isFinal(error)) return;
      this.#pace.backOff(error, 'read');
      throw error;
    }
  }

  async #post(
    key: string,
    { channel, thread, broadcast }: Destination,
    message: Tagged,
  ): Promise<Posted> {
    const posted = await send(key, message, (content) => {
      const common = { channel, ...content, ...QUIET_LINKS };
      const inThread = thread
        ? { ...common, thread_ts: thread, reply_broadcast: broadcast ?? false }
        : common;
      return this.workspace.web.chat.postMessage(inThread as typeof common);
    });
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

  async #find(key: string, to: Destination, sentAt: number): Promise<Posted | undefined> {
    for await (const { ts, metadata } of this.own(to, sentAt - CLOCK_SKEW_MS)) {
      if (metadata?.event_payload?.key === key) return { channel: to.channel, ts };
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
