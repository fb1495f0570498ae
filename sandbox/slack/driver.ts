import { once } from 'node:events';
import type { Delivery } from './courier.ts';
import { findOption, type FormValues } from './form.ts';
import type { Interactions, Press, Submission } from './interactions.ts';
import { actionsIn, read, type Reading } from './reading.ts';
import type { Message, State, View } from './state.ts';
import { CHANNELS } from './workspace.ts';

const WAIT_TIMEOUT_MS = 25_000;

export type SeenMessage = Message & Reading;
export type SeenView = View & Reading;

export interface SlashResult {
  /** The message in the app's acknowledgement, if it had one. */
  ack: SeenMessage | undefined;
  /** What has come through the response_url so far. */
  replies(): SeenMessage[];
  /** Waits for the first answer that matches, in the acknowledgement or the response_url. */
  reply(matching?: string | RegExp): Promise<SeenMessage>;
}

/** Reads the workspace and acts in it as its people. What it returns are snapshots. */
export class Driver {
  constructor(
    private readonly state: State,
    private readonly interactions: Interactions,
  ) {}

  /** The channel's messages, oldest first, without thread replies or ephemeral messages. */
  messages(channel: string = CHANNELS.alerts): SeenMessage[] {
    return this.state.history(this.interactions.channel(channel).id).map(read);
  }

  /** The message as it is now. */
  message(message: string | { ts: string }): SeenMessage | undefined {
    const current = this.state.message(tsOf(message));
    return current && read(current);
  }

  /** The replies, without their parent. */
  thread(parent: string | { ts: string }): SeenMessage[] {
    return this.state.replies(tsOf(parent)).map(read);
  }

  ephemerals(user: string): SeenMessage[] {
    return this.state
      .allMessages()
      .filter(({ visibleTo }) => visibleTo === user)
      .map(read);
  }

  modal(user: string): SeenView | undefined {
    const view = this.state.modals(user).at(-1);
    return view && read(view);
  }

  home(user: string): SeenView | undefined {
    const view = this.state.homes.get(user);
    return view && read(view);
  }

  /** Resolves to the first truthy result of `look`, which runs after each change. */
  async waitFor<T>(look: () => T, timeoutMs = WAIT_TIMEOUT_MS): Promise<NonNullable<T>> {
    const signal = AbortSignal.timeout(timeoutMs);
    while (!signal.aborted) {
      const found = look();
      if (found) return found;
      await once(this.state, 'change', { signal }).catch(() => undefined);
    }
    const last = this.state.allMessages().slice(-5).map(read);
    throw new Error(
      [
        `The local Slack waited ${timeoutMs} ms for ${String(look)}`,
        `Rejections: ${JSON.stringify(this.state.rejections)}`,
        ...last.map(({ channel, plainText }) => `In ${channel}: ${plainText}`),
      ].join('\n'),
    );
  }

  waitForMessage(matching: string | RegExp, channel?: string): Promise<SeenMessage> {
    return this.waitFor(() => this.messages(channel).find((seen) => matches(seen, matching)));
  }

  /**
   * Clicks a button; `value` chooses among several with one label. Resolves once the app has
   * acknowledged, which may be before it acts.
   */
  click(
    user: string,
    surface: Message | View,
    label: string | RegExp,
    value?: string,
  ): Promise<Delivery> {
    return this.#press(user, surface, label, ({ blockId, action }) => {
      if (action.type !== 'button' || (value && action.value !== value)) return undefined;
      const { text } = action.text;
      const found = typeof label === 'string' ? text === label : label.test(text);
      return found ? { blockId, action } : undefined;
    });
  }

  /** Chooses an option, by label or value, in a select or overflow menu. */
  choose(user: string, surface: Message | View, wanted: string): Promise<Delivery> {
    return this.#press(user, surface, wanted, ({ blockId, action }) => {
      const option = action.type === 'button' ? undefined : findOption(action.options, wanted);
      return option && { blockId, action, option };
    });
  }

  async slash(user: string, text = '', channel: string = CHANNELS.alerts): Promise<SlashResult> {
    const { ack, responder } = await this.interactions.slash(user, channel, text);
    const answers = (): SeenMessage[] => [...(ack ? [ack] : []), ...responder.replies].map(read);
    return {
      ack: ack && read(ack),
      replies: () => responder.replies.map(read),
      reply: (matching = '') => this.waitFor(() => answers().find((m) => matches(m, matching))),
    };
  }

  /** Submits the user's modal, waiting first for one to open. */
  async submit(user: string, values: FormValues = {}): Promise<Submission> {
    await this.waitFor(() => this.modal(user));
    return this.interactions.submit(user, values);
  }

  closeModal(user: string): Promise<void> {
    return this.interactions.closeModal(user);
  }

  /** Sends app_home_opened and waits for the app to publish. */
  async openHome(user: string): Promise<SeenView> {
    const before = this.state.homes.get(user);
    await this.interactions.openHome(user);
    return this.waitFor(() =>
      this.state.homes.get(user) === before ? undefined : this.home(user),
    );
  }

  /** A control that has gone since the snapshot can still be used, as on a client that lags. */
  async #press(
    user: string,
    snapshot: Message | View,
    wanted: string | RegExp,
    pick: (candidate: Press) => Press | undefined,
  ): Promise<Delivery> {
    const current =
      ('ts' in snapshot
        ? this.state.message(snapshot.ts)
        : [this.modal(user), this.home(user)].find((view) => view?.id === snapshot.id)) ?? snapshot;
    for (const surface of [current, snapshot]) {
      const press = actionsIn(surface.blocks).map(pick).find(Boolean);
      if (press) return this.interactions.press(user, unread(surface), press);
    }
    const { buttons, options } = read(current);
    const offered = [...buttons, ...options].join(', ') || 'nothing';
    throw new Error(`There is no "${String(wanted)}" to press. On offer: ${offered}.`);
  }
}

/** Keeps the driver's own fields out of payloads. */
function unread<T extends object>(surface: T): T {
  return { ...surface, plainText: undefined, buttons: undefined, options: undefined };
}

function tsOf(message: string | { ts: string }): string {
  return typeof message === 'string' ? message : message.ts;
}

function matches({ plainText }: Reading, wanted: string | RegExp): boolean {
  return typeof wanted === 'string' ? plainText.includes(wanted) : wanted.test(plainText);
}
