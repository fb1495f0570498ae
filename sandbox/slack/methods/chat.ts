import { z } from 'zod';
import { acceptContent, contentArguments, flagArgument, jsonArgument } from '../accept.ts';
import { GENEROUS, POSTING, TIER_3, TIER_4 } from '../rate-limits.ts';
import { refuse } from '../refusal.ts';
import type { Message, State } from '../state.ts';
import { MAX_UPDATE_TEXT } from '../validate.ts';
import { wireMessage } from '../wire-format.ts';
import { findChannel } from '../workspace.ts';
import { channelById, joined, type Method, method, visible } from './method.ts';

const scope = 'chat:write';

const post = contentArguments.extend({
  channel: z.string(),
  thread_ts: z.string().optional(),
  metadata: jsonArgument
    .pipe(z.object({ event_type: z.string(), event_payload: z.record(z.string(), z.unknown()) }))
    .optional(),
});

function findMessage(state: State, channel: string, ts = ''): Message | undefined {
  const message = state.message(ts);
  return message?.channel === channel && !message.visibleTo ? message : undefined;
}

function requireMessage(state: State, channel: string, ts: string): Message {
  return findMessage(state, channelById(state, channel).id, ts) ?? refuse('message_not_found');
}

/** A reply to a reply joins the same thread; a reply to nothing lands in the channel. */
function destination(
  state: State,
  args: z.infer<typeof post>,
): Pick<Message, 'channel' | 'thread_ts'> {
  const channel = joined(visible(findChannel(state.directory, args.channel))).id;
  const parent = findMessage(state, channel, args.thread_ts);
  return { channel, thread_ts: parent?.thread_ts ?? parent?.ts };
}

export const chatMethods: Record<string, Method> = {
  'chat.postMessage': method(
    { rate: POSTING, scope },
    post.extend({ reply_broadcast: flagArgument }),
    (args, { state }) => {
      const place = destination(state, args);
      const message = state.post({
        ...place,
        ...acceptContent(state, args),
        subtype: place.thread_ts && args.reply_broadcast ? 'thread_broadcast' : undefined,
        metadata: args.metadata,
      });
      return { channel: message.channel, ts: message.ts, message: wireMessage(state, message) };
    },
  ),

  'chat.postEphemeral': method(
    { rate: TIER_4, scope },
    post.extend({ user: z.string() }),
    (args, { state }) => {
      const place = destination(state, args);
      if (!state.directory.users.some(({ id }) => id === args.user)) refuse('user_not_in_channel');
      const message = state.post({ ...place, ...acceptContent(state, args), visibleTo: args.user });
      return { message_ts: message.ts };
    },
  ),

  'chat.update': method(
    { rate: TIER_3, scope },
    post.extend({ ts: z.string() }),
    (args, { state }) => {
      const old = requireMessage(state, args.channel, args.ts);
      if ((args.text?.length ?? 0) > MAX_UPDATE_TEXT) refuse('msg_too_long');
      // Text without blocks removes the old blocks; metadata stays unless it is replaced.
      const metadata = args.metadata ?? old.metadata;
      const message = state.edit(old, { ...acceptContent(state, args), metadata });
      const { channel, ts, text } = message;
      return { channel, ts, text, message: wireMessage(state, message) };
    },
  ),

  'chat.delete': method(
    { rate: TIER_3, scope },
    z.object({ channel: z.string(), ts: z.string() }),
    (args, { state }) => {
      state.delete(requireMessage(state, args.channel, args.ts).ts);
      return args;
    },
  ),

  'chat.getPermalink': method(
    { rate: GENEROUS },
    z.object({ channel: z.string(), message_ts: z.string() }),
    (args, { state }) => {
      const { channel, ts } = requireMessage(state, args.channel, args.message_ts);
      return { channel, permalink: `${state.origin}/archives/${channel}/p${ts.replace('.', '')}` };
    },
  ),
};
