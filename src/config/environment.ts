import { homedir } from 'node:os';
import { join } from 'node:path';
import type { z } from 'zod';
import { UserError } from '../errors.ts';
import { channel, people } from './schema.ts';

export type Environment = Record<string, string | undefined>;

/** `docker --env-file` keeps the quotes that a shell would remove, and Secrets often end in a newline. */
export function variable(environment: Environment, name: string): string | undefined {
  return environment[name]?.trim().replace(/^(["'])(.*)\1$/, '$2') || undefined;
}

function parsed<T>(environment: Environment, name: string, schema: z.ZodType<T>): T | undefined {
  const value = variable(environment, name);
  if (value === undefined) return undefined;
  const result = schema.safeParse(value);
  if (!result.success) throw new UserError(`${name} ${result.error.issues[0]?.message}`);
  return result.data;
}

export function audienceFrom(environment: Environment): { channel?: string; approvers?: string[] } {
  return {
    channel: parsed(environment, 'UNSTICK_CHANNEL', channel),
    approvers: parsed(environment, 'UNSTICK_APPROVERS', people),
  };
}

export interface SlackCredentials {
  botToken: string;
  appToken?: string;
  signingSecret?: string;
  apiUrl?: string;
}

export function slackCredentialsFrom(environment: Environment): SlackCredentials {
  const botToken = variable(environment, 'SLACK_BOT_TOKEN');
  const appToken = variable(environment, 'SLACK_APP_TOKEN');
  const signingSecret = variable(environment, 'SLACK_SIGNING_SECRET');
  if (!botToken) {
    throw new UserError(
      'Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) under OAuth & Permissions.',
    );
  }
  if (botToken.startsWith('xapp-')) {
    throw new UserError(
      'SLACK_BOT_TOKEN holds an app-level token. That one goes in SLACK_APP_TOKEN.',
    );
  }
  if (!appToken && !signingSecret) {
    throw new UserError(
      'Set SLACK_APP_TOKEN (xapp-…) for Socket Mode, or SLACK_SIGNING_SECRET for HTTP mode.',
    );
  }
  return { botToken, appToken, signingSecret, apiUrl: variable(environment, 'SLACK_API_URL') };
}

export interface Listen {
  host: string;
  port: number;
  /** Nobody asked for this address, so the bot can do without it. */
  isDefault: boolean;
}

export function listenFrom(environment: Environment): Listen {
  const given = variable(environment, 'UNSTICK_LISTEN');
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(given ?? '127.0.0.1:9464') ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new UserError('UNSTICK_LISTEN must be host:port, such as 127.0.0.1:9464.');
  }
  return { host: host || '0.0.0.0', port: Number(port), isDefault: given === undefined };
}

/** Where the private Redis keeps its data. */
export function stateFolderFrom(environment: Environment): string {
  const base = variable(environment, 'XDG_STATE_HOME') ?? join(homedir(), '.local', 'state');
  return variable(environment, 'UNSTICK_STATE_DIR') ?? join(base, 'unstick');
}
