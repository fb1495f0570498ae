import {
  type AuthTeamsListResponse,
  WebAPIPlatformError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import type { SlackCredentials } from '../config/environment.ts';
import { messageOf, UserError } from '../errors.ts';
import type { Log } from '../log.ts';
import { SECOND } from '../text/duration.ts';
import { sdkLogger } from './sdk-logger.ts';

export const SLACK_TIMEOUT_MS = 8 * SECOND;

/** Left to itself the client has no timeout, and sends a post again after a reset, which posts twice. */
export function webOptions({ apiUrl }: SlackCredentials, log: Log): WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    timeout: SLACK_TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logger: sdkLogger(log),
  };
}

/** Slack's reason, when it answered and said no. */
export function refusalOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? error.data.error : undefined;
}

/** The bot, signed in. */
export interface Workspace {
  web: WebClient;
  /** For an install across an Enterprise Grid organisation, this names no workspace. */
  teamId: string;
  isOrgWide: boolean;
  botId: string;
  botUserId: string;
  botName: string;
  /** Ends in a slash. */
  url: string;
  scopes: string[];
}

export async function signIn(credentials: SlackCredentials, log: Log): Promise<Workspace> {
  const web = new WebClient(credentials.botToken, webOptions(credentials, log));
  try {
    const {
      team_id = '',
      is_enterprise_install = false,
      bot_id = '',
      user_id = '',
      user = 'unstick',
      url = 'https://slack.com/',
      response_metadata,
    } = await web.auth.test();
    const scopes = response_metadata?.scopes ?? [];
    return {
      web,
      teamId: team_id,
      isOrgWide: is_enterprise_install,
      botId: bot_id,
      botUserId: user_id,
      botName: user,
      url: url.replace(/\/?$/, '/'),
      scopes,
    };
  } catch (error) {
    const refusal = refusalOf(error);
    if (refusal)
      throw new UserError(
        `Slack rejected SLACK_BOT_TOKEN (${refusal}). Copy it again from OAuth & Permissions.`,
      );
    throw new UserError(`Cannot reach Slack at ${web.slackApiUrl}: ${messageOf(error)}`);
  }
}

/** The IDs of the workspaces that the app is in. An org-wide token must name one to list anything. */
export async function teamsOf({ web, teamId, isOrgWide }: Workspace): Promise<string[]> {
  if (!isOrgWide) return [teamId];
  const ids: string[] = [];
  for await (const page of web.paginate('auth.teams.list'))
    ids.push(...((page as AuthTeamsListResponse).teams ?? []).flatMap(({ id }) => id ?? []));
  return ids;
}
