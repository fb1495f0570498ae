import { z } from 'zod';
import { GENEROUS, TIER_2, TIER_3, TIER_4 } from '../rate-limits.ts';
import { refuse } from '../refusal.ts';
import { BOT_ID, BOT_USER_ID, ORG_ID, TEAM_ID } from '../workspace.ts';
import { type Method, method, teamNamed } from './method.ts';

const none = z.object({});

export const identityMethods: Record<string, Method> = {
  'auth.test': method({ rate: GENEROUS, tokens: ['bot', 'app'] }, none, (_args, { state }) => ({
    url: `${state.origin}/`,
    team: 'Local Slack',
    user: 'unstick',
    user_id: BOT_USER_ID,
    bot_id: BOT_ID,
    ...(state.directory.orgTeams
      ? { team_id: ORG_ID, enterprise_id: ORG_ID, is_enterprise_install: true }
      : { team_id: TEAM_ID, is_enterprise_install: false }),
  })),

  'auth.teams.list': method({ rate: TIER_2 }, none, (_args, { state }) => ({
    teams: (state.directory.orgTeams ?? [TEAM_ID]).map((id) => ({ id })),
  })),

  'apps.connections.open': method({ rate: TIER_3, tokens: ['app'] }, none, (_args, context) => ({
    url: context.newSocketUrl(),
  })),

  'users.info': method(
    { rate: TIER_4, scope: 'users:read' },
    z.object({ user: z.string() }),
    (args, { state }) => {
      const user = state.directory.users.find(({ id }) => id === args.user);
      if (!user) refuse('user_not_found');
      const profile = { display_name: user.name, real_name: user.real_name };
      return { user: { deleted: false, is_ultra_restricted: false, ...user, profile } };
    },
  ),

  'usergroups.users.list': method(
    { rate: TIER_2, scope: 'usergroups:read' },
    z.object({ usergroup: z.string(), team_id: z.string().optional() }),
    (args, { state }) => {
      const groups = teamNamed(state, args.team_id) === TEAM_ID ? state.directory.groups : [];
      const group = groups.find(({ id }) => id === args.usergroup);
      return { users: group?.users ?? refuse('no_such_subteam') };
    },
  ),
};
