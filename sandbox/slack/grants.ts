import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { acceptArguments, acceptContent, contentArguments } from './accept.ts';
import { refuse } from './refusal.ts';
import type { Message, State } from './state.ts';

const RESPONSE_URL_USES = 5;
const RESPONSE_URL_LIFETIME_MS = 30 * 60_000;

const responseSchema = contentArguments.extend({
  response_type: z.enum(['ephemeral', 'in_channel']).optional(),
  replace_original: z.boolean().optional(),
  delete_original: z.boolean().optional(),
  thread_ts: z.string().optional(),
});

/** Where the answers to one command or click go. */
export interface Responder {
  user: string;
  channel: string;
  /** The message that was clicked, if any. */
  source?: string;
  /** What came through the response_url, in order. */
  replies: Message[];
}

/** The short-lived rights that an interaction gives an app: a trigger and a response URL. */
export class Grants {
  readonly #triggers = new Map<string, { user: string; expires: number; used: boolean }>();
  readonly #urls = new Map<string, { responder: Responder; expires: number; uses: number }>();

  constructor(
    private readonly state: State,
    private readonly triggerLifetimeMs: number,
  ) {}

  newTrigger(user: string): string {
    const id = randomUUID();
    const expires = this.state.now() + this.triggerLifetimeMs;
    this.#triggers.set(id, { user, expires, used: false });
    return id;
  }

  /** Returns the user whose interaction made the trigger. */
  spendTrigger(id: string): string {
    const trigger = this.#triggers.get(id) ?? refuse('invalid_trigger_id');
    if (trigger.used) refuse('exchanged_trigger_id');
    if (this.state.now() > trigger.expires) refuse('expired_trigger_id');
    trigger.used = true;
    return trigger.user;
  }

  newResponseUrl(responder: Responder): string {
    const id = randomUUID();
    const expires = this.state.now() + RESPONSE_URL_LIFETIME_MS;
    this.#urls.set(id, { responder, expires, uses: 0 });
    return `${this.state.origin}/respond/${id}`;
  }

  spendResponseUrl(id: string, body: unknown): void {
    const url = this.#urls.get(id) ?? refuse('invalid_token');
    if (this.state.now() > url.expires) refuse('expired_url');
    if (++url.uses > RESPONSE_URL_USES) refuse('used_url');
    const reply = respond(this.state, url.responder, body);
    if (reply) url.responder.replies.push(reply);
  }
}

export function respond(state: State, responder: Responder, body: unknown): Message | undefined {
  const response = acceptArguments(responseSchema, body);
  const original = state.message(responder.source ?? responder.replies.at(-1)?.ts ?? '');
  if (response.delete_original) {
    if (original) state.delete(original.ts);
    return undefined;
  }

  const content = acceptContent(state, response);
  // The answer to a click replaces the clicked message unless the app says otherwise.
  const replaces = response.replace_original ?? responder.source !== undefined;
  if (replaces && original) return state.edit(original, content);
  return state.post({
    ...content,
    channel: responder.channel,
    thread_ts: response.thread_ts,
    visibleTo: response.response_type === 'in_channel' ? undefined : responder.user,
  });
}
