/** Messages and views in the shape that Slack gives them to apps. */
import type { Message, State, View } from './state.ts';
import { APP_ID, BOT_ID, BOT_USER_ID, TEAM_ID } from './workspace.ts';

export function wireMessage(state: State, message: Message, withPayload = true): object {
  const { ts, text, blocks, subtype, metadata } = message;
  const replies = state.replies(ts);
  return {
    type: 'message',
    user: BOT_USER_ID,
    bot_id: BOT_ID,
    app_id: APP_ID,
    team: TEAM_ID,
    ts,
    text,
    subtype,
    blocks: blocks.length > 0 ? blocks : undefined,
    thread_ts: message.thread_ts,
    metadata: metadata && (withPayload ? metadata : { event_type: metadata.event_type }),
    ...(replies.length > 0 && {
      thread_ts: ts,
      reply_count: replies.length,
      latest_reply: replies.at(-1)?.ts,
    }),
  };
}

export function wireView(view: View, values: object = {}): object {
  return { ...view, team_id: TEAM_ID, app_id: APP_ID, bot_id: BOT_ID, state: { values } };
}
