import { z } from 'zod';
import { flagArgument } from '../accept.ts';
import { TIER_2, TIER_3 } from '../rate-limits.ts';
import { refuse } from '../refusal.ts';
import type { Message, State } from '../state.ts';
import { wireMessage } from '../wire-format.ts';
import { type Channel, TEAM_ID } from '../workspace.ts';
import {
  channelById,
  type Context,
  joined,
  type Method,
  method,
  requireScope,
  teamNamed,
} from './method.ts';

const MAX_PAGE = 999;

const listing = z.object({
  channel: z.string(),
  oldest: z.coerce.number().default(0),
  latest: z.coerce.number().default(Infinity),
  inclusive: flagArgument,
  include_all_metadata: flagArgument,
  limit: z.coerce.number().min(1).default(100),
  cursor: z.string().optional(),
});

function readable(context: Context, id: string, right: 'read' | 'history'): Channel {
  const channel = channelById(context.state, id);
  requireScope(context, `${channel.is_private ? 'groups' : 'channels'}:${right}`);
  return channel;
}

function page(state: State, messages: Message[], args: z.infer<typeof listing>): object {
  const { oldest, latest, inclusive, cursor } = args;
  const inRange = messages.filter(({ ts }) => {
    const at = Number(ts);
    return inclusive ? at >= oldest && at <= latest : at > oldest && at < latest;
  });
  const start = cursor ? inRange.findIndex(({ ts }) => btoa(ts) === cursor) : 0;
  if (start < 0) refuse('invalid_cursor');
  const end = start + Math.min(args.limit, MAX_PAGE);
  const next = inRange[end];
  return {
    messages: inRange
      .slice(start, end)
      .map((message) => wireMessage(state, message, args.include_all_metadata ?? false)),
    has_more: next !== undefined,
    response_metadata: { next_cursor: next ? btoa(next.ts) : '' },
  };
}

export const conversationMethods: Record<string, Method> = {
  'conversations.info': method(
    { rate: TIER_3 },
    z.object({ channel: z.string() }),
    (args, context) => ({
      channel: { ...readable(context, args.channel, 'read'), is_channel: true, is_archived: false },
    }),
  ),

  'conversations.list': method(
    { rate: TIER_2, scope: 'channels:read' },
    z.object({ team_id: z.string().optional() }),
    (args, { state }) => {
      const team = teamNamed(state, args.team_id);
      const channels = state.directory.channels.filter(
        ({ is_member, is_private, context_team_id = TEAM_ID }) =>
          context_team_id === team && (is_member || !is_private),
      );
      return { channels };
    },
  ),

  'conversations.history': method({ rate: TIER_3 }, listing, (args, context) => {
    const channel = joined(readable(context, args.channel, 'history'));
    return page(context.state, context.state.history(channel.id).reverse(), args);
  }),

  'conversations.replies': method(
    { rate: TIER_3 },
    listing.extend({ ts: z.string() }),
    (args, context) => {
      const { state } = context;
      const channel = joined(readable(context, args.channel, 'history'));
      const parent = state.message(args.ts);
      if (parent?.channel !== channel.id || parent.visibleTo) refuse('thread_not_found');
      return page(state, [parent, ...state.replies(parent.ts)], args);
    },
  ),
};
