import type { z } from 'zod';
import { acceptArguments } from '../accept.ts';
import type { Grants } from '../grants.ts';
import type { Rate } from '../rate-limits.ts';
import { Refusal, refuse } from '../refusal.ts';
import type { State } from '../state.ts';
import { type Channel, TEAM_ID } from '../workspace.ts';

export interface Context {
  state: State;
  grants: Grants;
  scopes: string[];
  newSocketUrl(): string;
}

export interface Method {
  rate: Rate;
  scope?: string;
  /** The tokens it takes; the bot's alone by default. */
  tokens?: ('bot' | 'app')[];
  run(args: unknown, context: Context): object;
}

export function method<T>(
  traits: Omit<Method, 'run'>,
  schema: z.ZodType<T>,
  run: (args: T, context: Context) => object,
): Method {
  return { ...traits, run: (args, context) => run(acceptArguments(schema, args), context) };
}

export function requireScope({ scopes }: Context, needed: string): void {
  if (scopes.includes(needed)) return;
  throw new Refusal('missing_scope', [needed], { needed, provided: scopes.join(',') });
}

/** An org-wide token must name a workspace. With any other, Slack ignores the argument. */
export function teamNamed({ directory: { orgTeams } }: State, id: string | undefined): string {
  if (!orgTeams) return TEAM_ID;
  if (!id) refuse('missing_argument', 'team_id');
  return orgTeams.includes(id) ? id : refuse('team_access_not_granted');
}

/** Only posting takes a channel's name; every other method wants the ID. */
export function channelById(state: State, id: string): Channel {
  return visible(state.directory.channels.find((channel) => channel.id === id));
}

export function visible(channel: Channel | undefined): Channel {
  if (!channel || (channel.is_private && !channel.is_member)) refuse('channel_not_found');
  return channel;
}

export function joined(channel: Channel): Channel {
  return channel.is_member ? channel : refuse('not_in_channel');
}
