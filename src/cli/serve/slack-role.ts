import type { SlackCredentials } from '../../config/environment.ts';
import { UserError } from '../../errors.ts';
import type { RedisAddress } from '../../incidents/redis/connect.ts';
import type { Context } from '../../jobs/context.ts';
import { Asker } from '../../jobs/questions.ts';
import type { Duty } from '../../jobs/workers.ts';
import { EVENTS_PATH, type Listener, listenToSlack } from '../../slack/app.ts';
import { channelId } from '../../slack/channels.ts';
import { notifyDuty } from '../../slack/delivery/notify.ts';
import { Placements } from '../../slack/delivery/placements.ts';
import { People } from '../../slack/people.ts';
import { signIn, SLACK_TIMEOUT_MS, type Workspace } from '../../slack/web.ts';
import { SECOND } from '../../text/duration.ts';
import { NO_APPROVERS } from './roles.ts';

export interface SlackRole extends Listener {
  duty: Duty;
  eventsPath: string;
}

export async function startSlackRole(
  credentials: SlackCredentials,
  address: RedisAddress,
  context: Context,
): Promise<SlackRole> {
  // The Slack clients log each failure that they go on to throw, and one line is enough for a fault.
  const log = context.log.child({}, { level: 'error' });
  const speakUp = (): void => void (log.level = context.log.level);
  setTimeout(speakUp, SLACK_TIMEOUT_MS + SECOND).unref();

  const workspace = await signIn(credentials, log);
  const channels = await channelIds(workspace, context);
  const asker = new Asker(context.queues, address.patient());
  await asker.start();
  const slack = {
    ...context,
    log,
    workspace,
    asker,
    people: new People(workspace),
    placements: new Placements(context.database),
  };
  if (context.settings.routes.all.every(({ approvers }) => approvers.length === 0)) {
    context.log.warn(NO_APPROVERS.join('. '));
  }
  const listener = await listenToSlack(credentials, slack);
  speakUp();
  return {
    ...listener,
    duty: notifyDuty(channels, slack),
    eventsPath: EVENTS_PATH,
  };
}

/** One team's lost channel must not stop the bot, so its cards go to the default channel. */
async function channelIds(
  workspace: Workspace,
  { settings: { routes }, log }: Context,
): Promise<Map<string, string>> {
  const ids = new Map([
    [routes.fallback.channel, await channelId(routes.fallback.channel, workspace)],
  ]);
  for (const { name, channel } of routes.all) {
    if (ids.has(channel)) continue;
    const id = await channelId(channel, workspace).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      log.error(
        { route: name },
        `${error.message} Until then this route's cards go to the default channel.`,
      );
      return channel;
    });
    ids.set(channel, id);
  }
  return ids;
}
