/** Who and what exists in the local workspace. People are roles. */

export const TEAM_ID = 'T0LOCAL';
export const ORG_ID = 'E0LOCAL';
/** Another workspace of the organisation. */
export const SIBLING_TEAM_ID = 'T0SIBLING';
export const APP_ID = 'A0UNSTICK';
export const BOT_ID = 'B0UNSTICK';
export const BOT_USER_ID = 'U0UNSTICK';

export const USERS = {
  onCall: 'U0ONCALL1',
  secondOnCall: 'U0ONCALL2',
  lead: 'U0LEAD',
  stranger: 'U0STRANGER',
  guest: 'U0GUEST',
  outsider: 'U0OUTSIDER',
} as const;

export const GROUPS = { onCall: 'S0ONCALL', leads: 'S0LEADS' } as const;

export const CHANNELS = {
  alerts: 'C0ALERTS',
  platform: 'C0PLATFORM',
  private: 'C0PRIVATE',
  uninvited: 'C0GENERAL',
} as const;

export interface User {
  id: string;
  name: string;
  real_name: string;
  team_id: string;
  is_bot: boolean;
  is_restricted: boolean;
}

export interface Group {
  id: string;
  handle: string;
  users: string[];
}

export interface Channel {
  id: string;
  name: string;
  is_private: boolean;
  is_member: boolean;
  /** `TEAM_ID` by default. */
  context_team_id?: string;
}

export interface Directory {
  /** Set for an org-wide install: the workspaces that the app has been added to. */
  orgTeams?: string[];
  users: User[];
  groups: Group[];
  channels: Channel[];
}

function user(id: string, name: string, realName: string, traits: Partial<User> = {}): User {
  const ordinary = { team_id: TEAM_ID, is_bot: false, is_restricted: false };
  return { id, name, real_name: realName, ...ordinary, ...traits };
}

export function newDirectory(): Directory {
  return {
    users: [
      user(USERS.onCall, 'on-call', 'On-call engineer'),
      user(USERS.secondOnCall, 'second-on-call', 'Second on-call engineer'),
      user(USERS.lead, 'lead', 'Platform lead'),
      user(USERS.stranger, 'stranger', 'Stranger (not on call)'),
      user(USERS.guest, 'guest', 'Guest', { is_restricted: true }),
      user(USERS.outsider, 'outsider', 'Outsider (another workspace)', { team_id: 'T0OTHER' }),
      user(BOT_USER_ID, 'unstick', 'Unstick', { is_bot: true }),
    ],
    groups: [
      { id: GROUPS.onCall, handle: 'on-call-team', users: [USERS.onCall, USERS.secondOnCall] },
      { id: GROUPS.leads, handle: 'platform-leads', users: [USERS.lead] },
    ],
    channels: [
      { id: CHANNELS.alerts, name: 'alerts', is_private: false, is_member: true },
      { id: CHANNELS.platform, name: 'platform', is_private: false, is_member: true },
      { id: CHANNELS.private, name: 'sre-private', is_private: true, is_member: true },
      { id: CHANNELS.uninvited, name: 'general', is_private: false, is_member: false },
    ],
  };
}

export function findChannel(directory: Directory, idOrName: string): Channel | undefined {
  const name = idOrName.replace(/^#/, '');
  return directory.channels.find((channel) => channel.id === idOrName || channel.name === name);
}
