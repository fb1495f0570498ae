import { UserError } from '../errors.ts';
import { refusalOf, teamsOf, type Workspace } from './web.ts';

const CHANNEL_ID = /^[CG][A-Z\d_]+$/;

interface Found {
  id?: string;
  name?: string;
  is_member?: boolean;
  is_archived?: boolean;
}

/** The id of a channel that the bot can post in. As given, when Slack cannot be asked just now. */
export async function channelId(given: string, workspace: Workspace): Promise<string> {
  const invite = `Type /invite @${workspace.botName} there.`;
  let found: Found | undefined;
  try {
    found = CHANNEL_ID.test(given)
      ? (await workspace.web.conversations.info({ channel: given })).channel
      : await named(given.replace(/^#/, '').toLowerCase(), workspace);
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (refusalOf(error) !== 'channel_not_found') return given;
  }

  if (!found)
    throw new UserError(
      `The channel ${given} does not exist, or is private and lacks the bot. ${invite}`,
    );
  const shown = found.name ? `#${found.name}` : given;
  if (found.is_archived) throw new UserError(`The channel ${shown} is archived. Choose another.`);
  if (found.is_member === false) throw new UserError(`The bot is not in ${shown}. ${invite}`);
  return found.id ?? given;
}

/** Several workspaces of an organisation may use one name. The one with the bot in it is meant. */
async function named(name: string, workspace: Workspace): Promise<Found | undefined> {
  const found: Found[] = [];
  for (const team of await teamsOf(workspace)) {
    const channel = await namedIn(team, name, workspace);
    if (channel && !found.some(({ id }) => id === channel.id)) found.push(channel);
  }
  const joined = found.filter(({ is_member }) => is_member);
  if (joined.length > 1)
    throw new UserError(`The bot is in #${name} in several workspaces. Give the channel's ID.`);
  return joined[0] ?? found[0];
}

async function namedIn(
  team_id: string,
  name: string,
  { web }: Workspace,
): Promise<Found | undefined> {
  const query = {
    team_id,
    types: 'public_channel,private_channel',
    exclude_archived: true,
    limit: 999,
  };
  for await (const page of web.paginate('conversations.list', query)) {
    const found = (page as { channels?: Found[] }).channels?.find(
      (channel) => channel.name === name,
    );
    if (found) return found;
  }
  return undefined;
}
