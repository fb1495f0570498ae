import { App, HTTPReceiver, SocketModeReceiver } from '@slack/bolt';
import type { RequestListener } from 'node:http';
import type { SlackCredentials } from '../config/environment.ts';
import { messageOf, UserError } from '../errors.ts';
import { SECOND } from '../text/duration.ts';
import { listenToCommands } from './commands/run.ts';
import type { SlackContext } from './context.ts';
import { listenToClicks } from './listeners/clicks.ts';
import { listenToDialogs } from './listeners/dialogs.ts';
import { listenToHome } from './listeners/home.ts';
import { sdkLogger } from './sdk-logger.ts';
import { refusalOf, webOptions } from './web.ts';

export const EVENTS_PATH = '/slack/events';
const LONGEST_RECONNECT_MS = 10 * SECOND;

/** Bolt, in Socket Mode if there is an app token, and otherwise over signed HTTP. */
export interface Listener {
  /** In HTTP mode, to be served at `EVENTS_PATH`. */
  handler?: RequestListener;
  isConnected(): boolean;
  stop(): Promise<void>;
}

export async function listenToSlack(
  credentials: SlackCredentials,
  context: SlackContext,
): Promise<Listener> {
  const { log, workspace } = context;
  const { botToken: token, appToken, signingSecret = '' } = credentials;
  const logger = sdkLogger(log);

  function attach(receiver: HTTPReceiver | SocketModeReceiver): void {
    const { botId, botUserId } = workspace;
    const clientOptions = webOptions(credentials, log);
    const app = new App({
      receiver,
      token,
      botId,
      botUserId,
      clientOptions,
      logger,
      tokenVerificationEnabled: false,
      convoStore: false,
    });
    app.error((error) =>
      Promise.resolve(log.error({ error }, 'A request from Slack could not be answered')),
    );
    for (const listen of [listenToCommands, listenToClicks, listenToDialogs, listenToHome])
      listen(app, context);
  }

  if (!appToken) {
    const receiver = new HTTPReceiver({ signingSecret, endpoints: EVENTS_PATH, logger });
    attach(receiver);
    return {
      handler: receiver.requestListener,
      isConnected: () => true,
      stop: () => Promise.resolve(),
    };
  }

  // The socket client gives up for good on one failed request, unless its own web client retries.
  const retryConfig = { forever: true, maxTimeout: LONGEST_RECONNECT_MS };
  const clientOptions = {
    ...webOptions(credentials, log),
    retryConfig,
    rejectRateLimitedCalls: false,
  };
  const receiver = new SocketModeReceiver({
    appToken,
    logger,
    installerOptions: { clientOptions },
  });
  attach(receiver);
  const { client } = receiver;
  await client.start().catch((error: unknown) => {
    const refusal = refusalOf(error);
    if (!refusal) throw new UserError(`Cannot open a socket to Slack: ${messageOf(error)}`);
    throw new UserError(
      `Slack rejected SLACK_APP_TOKEN (${refusal}). It must be an app-level token with connections:write.`,
    );
  });
  return {
    isConnected: () => client.websocket?.isActive() ?? false,
    stop: () => client.disconnect(),
  };
}
