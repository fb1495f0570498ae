import { EventEmitter } from 'node:events';
import type { Block, ViewContent } from './block-kit.ts';
import { type Directory, newDirectory } from './workspace.ts';

export interface Message {
  channel: string;
  ts: string;
  text: string;
  blocks: Block[];
  thread_ts?: string;
  subtype?: 'thread_broadcast';
  metadata?: { event_type: string; event_payload: Record<string, unknown> };
  /** Set on an ephemeral message: the one user who sees it. */
  visibleTo?: string;
  edits: number;
}

export type View = ViewContent & { id: string; hash: string };

export interface Rejection {
  method: string;
  error: string;
  details: string[];
}

/** What the workspace holds. Emits `change` when a reader would see something new. */
export class State extends EventEmitter<{ change: [] }> {
  readonly directory: Directory = newDirectory();
  readonly homes = new Map<string, View>();
  readonly rejections: Rejection[] = [];
  /** The server's own address, known once it listens. */
  origin = '';
  clockOffsetMs = 0;

  readonly #messages = new Map<string, Message>();
  readonly #modals = new Map<string, View[]>();
  #lastMicros = 0;
  #lastId = 0;

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  now(): number {
    return Date.now() + this.clockOffsetMs;
  }

  nextId(prefix: string): string {
    return `${prefix}${String(++this.#lastId).padStart(8, '0')}`;
  }

  nextTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, this.now() * 1000);
    return String(this.#lastMicros).replace(/\d{6}$/, '.$&');
  }

  post(content: Omit<Message, 'ts' | 'edits'>): Message {
    return this.#save({ ...content, ts: this.nextTs(), edits: 0 });
  }

  edit(message: Message, changes: Partial<Message>): Message {
    return this.#save({ ...message, ...changes, edits: message.edits + 1 });
  }

  delete(ts: string): void {
    this.#messages.delete(ts);
    this.emit('change');
  }

  message(ts: string): Message | undefined {
    return this.#messages.get(ts);
  }

  /** Oldest first, with replies and ephemeral messages. */
  allMessages(): Message[] {
    return [...this.#messages.values()];
  }

  /** What the channel itself shows to everyone, oldest first. */
  history(channel: string): Message[] {
    return this.allMessages().filter(
      (message) =>
        message.channel === channel &&
        !message.visibleTo &&
        (!message.thread_ts || message.subtype === 'thread_broadcast'),
    );
  }

  replies(ts: string): Message[] {
    return this.allMessages().filter((message) => message.thread_ts === ts && !message.visibleTo);
  }

  /** The user's stack of modals; the last is on top. */
  modals(user: string): View[] {
    return this.#modals.get(user) ?? [];
  }

  setModals(user: string, stack: View[]): void {
    this.#modals.set(user, stack);
    this.emit('change');
  }

  setHome(user: string, view: View): void {
    this.homes.set(user, view);
    this.emit('change');
  }

  #save(message: Message): Message {
    this.#messages.set(message.ts, message);
    this.emit('change');
    return message;
  }
}
