/** What people do in Slack, as the payloads an app receives. The driver and the page share it. */
import { z } from 'zod';
import { acceptArguments, pushModal, replaceView } from './accept.ts';
import type { Action, Option } from './block-kit.ts';
import type { Courier, Delivery } from './courier.ts';
import { fillForm, type FormValues, inputsOf } from './form.ts';
import { type Grants, respond, type Responder } from './grants.ts';
import { Refusal, refuse } from './refusal.ts';
import type { Message, State, View } from './state.ts';
import { wireMessage, wireView } from './wire-format.ts';
import {
  APP_ID,
  BOT_USER_ID,
  type Channel,
  findChannel,
  ORG_ID,
  TEAM_ID,
  type User,
} from './workspace.ts';

const COMMAND = '/unstick';

const submissionAck = z.object({
  response_action: z.enum(['errors', 'update', 'push', 'clear']).optional(),
  errors: z.record(z.string(), z.string()).optional(),
  view: z.unknown().optional(),
});

/** No `response_action` means that the modal simply closed. */
export type Submission = z.infer<typeof submissionAck>;

export interface Press {
  blockId: string | undefined;
  action: Action;
  option?: Option;
}

export class Interactions {
  constructor(
    private readonly state: State,
    private readonly grants: Grants,
    private readonly courier: Courier,
  ) {}

  channel(idOrName: string): Channel {
    const channel = findChannel(this.state.directory, idOrName);
    if (!channel) throw new Error(`The local Slack has no channel ${idOrName}.`);
    return channel;
  }

  press(user: string, surface: Message | View, press: Press): Promise<Delivery> {
    const { action, option } = press;
    const detail =
      action.type === 'button'
        ? { text: action.text, value: action.value, style: action.style }
        : { selected_option: option };
    const ids = { action_id: action.action_id, block_id: press.blockId };
    return this.#interact('block_actions', user, {
      ...('ts' in surface
        ? this.#onMessage(user, surface)
        : { container: { type: 'view', view_id: surface.id }, view: wireView(surface) }),
      actions: [{ type: action.type, ...ids, ...detail, action_ts: this.state.nextTs() }],
    });
  }

  /** `text` is what follows the command; the command itself may be left in front. */
  async slash(
    userId: string,
    channelId: string,
    text: string,
  ): Promise<{ ack: Message | undefined; responder: Responder }> {
    const user = this.#user(userId);
    const channel = this.channel(channelId);
    const responder: Responder = { user: user.id, channel: channel.id, replies: [] };
    const { ack } = await this.courier.deliver('slash_commands', {
      command: COMMAND,
      text: text.replace(new RegExp(`^${COMMAND}(\\s+|$)`), ''),
      api_app_id: APP_ID,
      team_id: user.team_id,
      user_id: user.id,
      user_name: user.name,
      channel_id: channel.id,
      channel_name: channel.name,
      is_enterprise_install: String(this.state.directory.orgTeams !== undefined),
      trigger_id: this.grants.newTrigger(user.id),
      response_url: this.grants.newResponseUrl(responder),
    });
    if (!ack || Object.keys(ack).length === 0) return { ack: undefined, responder };
    return { ack: this.#applyAck(() => respond(this.state, responder, ack)), responder };
  }

  async submit(user: string, given: FormValues): Promise<Submission> {
    const view = this.#topModal(user);
    if (!view.submit) throw new Error(`The modal "${view.title.text}" has no submit button.`);
    const { values, errors } = fillForm(view, given);
    if (Object.keys(errors).length > 0) return { response_action: 'errors', errors };

    const payload = { view: wireView(view, values), response_urls: [] };
    const { ack } = await this.#interact('view_submission', user, payload);
    return this.#applyAck(() => this.#afterSubmission(user, view, ack ?? {}));
  }

  async closeModal(user: string): Promise<void> {
    const view = this.#topModal(user);
    const is_cleared = view.clear_on_close ?? false;
    this.state.setModals(user, is_cleared ? [] : this.state.modals(user).slice(0, -1));
    if (view.notify_on_close) {
      await this.#interact('view_closed', user, { view: wireView(view), is_cleared });
    }
  }

  openHome(user: string): Promise<Delivery> {
    const home = this.state.homes.get(user);
    return this.courier.deliver('events_api', {
      type: 'event_callback',
      team_id: TEAM_ID,
      api_app_id: APP_ID,
      event_id: this.state.nextId('Ev'),
      event_time: Math.floor(this.state.now() / 1000),
      authorizations: [{ team_id: TEAM_ID, user_id: BOT_USER_ID, is_bot: true }],
      event: {
        type: 'app_home_opened',
        user: this.#user(user).id,
        channel: 'D0UNSTICK',
        tab: 'home',
        view: home && wireView(home),
        event_ts: this.state.nextTs(),
      },
    });
  }

  #afterSubmission(user: string, view: View, ack: unknown): Submission {
    const { state } = this;
    const answer = acceptArguments(submissionAck, ack);
    const action = answer.response_action;
    if (action === 'errors') {
      const inputs = inputsOf(view).map((input) => input.block_id);
      const stray = Object.keys(answer.errors ?? {}).find((id) => !inputs.includes(id));
      if (stray) refuse('invalid_arguments', `errors/${stray}: not an input block of the view`);
    } else if (action === 'update') replaceView(state, user, view, answer.view);
    else if (action === 'push') pushModal(state, user, answer.view);
    else {
      const others = state.modals(user).filter(({ id }) => id !== view.id);
      state.setModals(user, action === 'clear' ? [] : others);
    }
    return answer;
  }

  #applyAck<T>(apply: () => T): T {
    try {
      return apply();
    } catch (error) {
      if (error instanceof Refusal) {
        this.state.rejections.push({ method: 'ack', error: error.code, details: error.details });
      }
      throw error;
    }
  }

  #onMessage(user: string, message: Message): object {
    const { id, name } = this.channel(message.channel);
    const { ts, thread_ts } = message;
    const is_ephemeral = message.visibleTo !== undefined;
    return {
      container: { type: 'message', message_ts: ts, channel_id: id, thread_ts, is_ephemeral },
      channel: { id, name },
      // Slack does not keep ephemeral messages, so it cannot send one back.
      message: is_ephemeral ? undefined : wireMessage(this.state, message),
      state: { values: {} },
      response_url: this.grants.newResponseUrl({ user, channel: id, source: ts, replies: [] }),
    };
  }

  #interact(type: string, userId: string, detail: object): Promise<Delivery> {
    const { id, name, team_id } = this.#user(userId);
    return this.courier.deliver('interactive', {
      type,
      api_app_id: APP_ID,
      user: { id, name, username: name, team_id },
      ...(this.state.directory.orgTeams
        ? { team: null, enterprise: { id: ORG_ID }, is_enterprise_install: true }
        : {
            team: { id: TEAM_ID, domain: 'local' },
            enterprise: null,
            is_enterprise_install: false,
          }),
      trigger_id: this.grants.newTrigger(id),
      ...detail,
    });
  }

  #topModal(user: string): Extract<View, { type: 'modal' }> {
    const view = this.state.modals(user).at(-1);
    if (view?.type !== 'modal') throw new Error(`${this.#user(user).name} has no modal open.`);
    return view;
  }

  #user(id: string): User {
    const user = this.state.directory.users.find((candidate) => candidate.id === id);
    if (!user) throw new Error(`The local Slack has no user ${id}.`);
    return user;
  }
}
