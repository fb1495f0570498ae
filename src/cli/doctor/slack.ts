import { WebClient } from '@slack/web-api';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import {
  type Environment,
  slackCredentialsFrom,
  type SlackCredentials,
} from '../../config/environment.ts';
import type { Routes } from '../../config/routes.ts';
import { messageOf } from '../../errors.ts';
import { createLog } from '../../log.ts';
import { channelId } from '../../slack/channels.ts';
import { People } from '../../slack/people.ts';
import { refusalOf, signIn, webOptions, type Workspace } from '../../slack/web.ts';
import { listed, plural } from '../../text/phrases.ts';
import { NO_APPROVERS, NO_CHANNEL } from '../serve/roles.ts';
import { attempt, failed, note, ok, type Result, warning } from './result.ts';

const MANIFEST = new URL('../../../deploy/slack-manifest.yaml', import.meta.url);
const quiet = createLog('silent');

/** Posts nothing, and opens no socket, which would take clicks from a running bot. */
export async function checkSlack(routes: Routes, environment: Environment): Promise<Result[]> {
  const credentials = slackCredentialsFrom(environment);
  const workspace = await signIn(credentials, quiet);
  const channels = [...new Set(routes.all.map(({ channel }) => channel))];
  const approvers = new Set(routes.all.flatMap((route) => route.approvers));
  const mentioned = routes.all.flatMap(({ mention, escalateTo }) => [...mention, ...escalateTo]);
  const people = new People(workspace);
  const later = await Promise.all([
    checkAppToken(credentials),
    ...channels.map((channel) => attempt(() => checkChannel(channel, workspace))),
    ...[...new Set([...approvers, ...mentioned])].map((id) =>
      checkPerson(id, people, workspace.teamId),
    ),
  ]);
  return [
    ok(`SLACK_BOT_TOKEN signs in as @${workspace.botName} at ${workspace.url}`),
    checkScopes(workspace),
    ...later.flat(),
    ...(approvers.size === 0 ? [warning(...NO_APPROVERS)] : []),
  ];
}

function checkScopes({ scopes }: Workspace): Result {
  const manifest = parse(readFileSync(MANIFEST, 'utf8')) as {
    oauth_config: { scopes: { bot: string[] } };
  };
  const missing = manifest.oauth_config.scopes.bot.filter((scope) => !scopes.includes(scope));
  if (missing.length === 0) return ok('It has every scope of the app manifest');
  return failed(
    `It lacks ${listed(missing, Infinity)}`,
    'Add them as Bot Token Scopes under OAuth & Permissions, and reinstall the app.',
  );
}

async function checkAppToken(credentials: SlackCredentials): Promise<Result> {
  if (!credentials.appToken)
    return note('HTTP mode. Only a request from Slack can show that the signing secret is right');
  try {
    await new WebClient(
      credentials.appToken,
      webOptions(credentials, quiet),
    ).apps.connections.open();
    return ok('SLACK_APP_TOKEN can open a socket');
  } catch (error) {
    return failed(
      `SLACK_APP_TOKEN cannot open a socket (${reasonOf(error)})`,
      'Generate an app-level token with connections:write under Basic Information.',
    );
  }
}

async function checkChannel(given: string, workspace: Workspace): Promise<Result> {
  if (!given) return failed(NO_CHANNEL);
  const channel = await channelId(given, workspace);
  // channelId lets a channel pass when Slack cannot be asked, which is no answer here.
  return workspace.web.conversations.info({ channel }).then(
    (found) => ok(`The bot is in #${found.channel?.name}`),
    (error: unknown) =>
      warning(
        `${given} cannot be looked up (${reasonOf(error)})`,
        'Mend the scopes, or try again.',
      ),
  );
}

async function checkPerson(id: string, people: People, teamId: string): Promise<Result> {
  const isGroup = id.startsWith('S');
  try {
    if (isGroup) {
      const { length } = await people.membersOf(id);
      if (length > 0) return ok(`Group ${id} has ${plural(length, 'member')}`);
      return warning(`Group ${id} is empty`, 'Add its members in Slack.');
    }
    if (await people.isFullMember({ id, teamId })) return ok(`User ${id} is a full member`);
    return warning(
      `User ${id} is a guest, deactivated, unknown or from another workspace`,
      'List a full member instead.',
    );
  } catch (error) {
    return failed(
      `${isGroup ? 'Group' : 'User'} ${id} cannot be looked up (${reasonOf(error)})`,
      isGroup
        ? 'Use "Copy group ID" in its menu. User groups need a paid plan; otherwise list users.'
        : 'Use "Copy member ID" in the profile.',
    );
  }
}

function reasonOf(error: unknown): string {
  return refusalOf(error) ?? messageOf(error);
}
