import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterApi } from '../../cluster/api/api.ts';
import { LiveSource } from '../../cluster/live/live-source.ts';
import { listenFrom, slackCredentialsFrom, variable } from '../../config/environment.ts';
import { type Flags, loadSettings } from '../../config/load.ts';
import { UserError } from '../../errors.ts';
import { storesIn } from '../../incidents/stores.ts';
import type { Context } from '../../jobs/context.ts';
import { checksDuty, remediesDuty } from '../../jobs/duties.ts';
import { Metrics } from '../../jobs/metrics.ts';
import { Queues } from '../../jobs/queues.ts';
import { type Duty, Workers } from '../../jobs/workers.ts';
import { createLog } from '../../log.ts';
import { loadLibrary } from '../../playbooks/library.ts';
import { SECOND } from '../../text/duration.ts';
import { chosen, fleetOf, type Member } from '../fleet.ts';
import { openStorage } from '../storage.ts';
import { serveHttp } from './http.ts';
import type { SlackRole } from './slack-role.ts';

const ROLES = ['slack', 'checks', 'remedies'] as const;
type Role = (typeof ROLES)[number];

/** Kubernetes kills a pod 30 s after asking it to stop. An unfinished run is taken over safely. */
const STOP_WITHIN_MS = 20 * SECOND;

interface Options extends Flags {
  playbooks?: string;
  roles?: string[];
  clusters?: string[];
}

export async function serve(options: Options): Promise<number> {
  const { env } = process;
  const roles = chosen(ROLES, options.roles, '--roles');
  const settings = loadSettings(options, env);
  const library = loadLibrary({ folder: options.playbooks, settings: settings.playbooks });
  const listen = listenFrom(env);
  const credentials = roles.includes('slack') ? slackCredentialsFrom(env) : undefined;
  if (credentials && !settings.routes.fallback.channel) {
    throw new UserError('Set UNSTICK_CHANNEL to the ID or name of the channel for cards.');
  }
  const members = await fleetOf(settings, env);
  const fleet = members.map(({ name }) => name);
  const clusters = chosen(fleet, options.clusters, '--clusters');

  const log = createLog(variable(env, 'UNSTICK_LOG_LEVEL'));
  // A bot that has lost a part of itself must be restarted, not go quiet.
  process.on('uncaughtException', (error) => {
    log.fatal(
      { error, stack: error.stack?.split('\n').filter((line) => line.startsWith('    at ')) },
      'Unstick must stop',
    );
    process.exit(2);
  });
  const storage = await openStorage(settings.redis, env);
  const stores = storesIn(storage.database);
  const queues = new Queues(storage.address.patient(), storage.address.prefix);
  const rules = { library, stuckAfterMs: settings.stuckAfter };
  const context = {
    ...stores,
    settings,
    fleet,
    rules,
    queues,
    log,
    metrics: new Metrics(fleet, stores, queues),
  };

  // A worker without the Slack role has no use for Bolt's memory.
  const slack =
    credentials &&
    (await (await import('./slack-role.ts')).startSlackRole(credentials, storage.address, context));
  const own = members.filter(({ name }) => clusters.includes(name));
  const workers = new Workers(
    [...(slack ? [slack.duty] : []), ...own.flatMap((member) => dutiesFor(member, roles, context))],
    context,
  );
  const server = await serveHttp(listen, endpointsOf(workers, slack, context), context);
  const stopAsked = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  await workers.start();
  if (roles.includes('checks')) for (const cluster of clusters) queues.check(cluster);
  log.info({ roles, clusters, listen: server?.address() }, 'Unstick is running');

  await stopAsked;
  log.info('Stopping');
  server?.close();
  await Promise.race([Promise.allSettled([slack?.stop(), workers.stop()]), sleep(STOP_WITHIN_MS)]);
  await storage.close();
  return 0;
}

function dutiesFor({ name, access }: Member, roles: readonly Role[], context: Context): Duty[] {
  const source = new LiveSource(new ClusterApi(access), { watch: true });
  const own = { ...context, cluster: name, source };
  return [
    ...(roles.includes('checks') ? [checksDuty(own)] : []),
    ...(roles.includes('remedies') && context.settings.remedies.enabled ? [remediesDuty(own)] : []),
  ];
}

function endpointsOf(
  workers: Workers,
  slack: SlackRole | undefined,
  { database }: Context,
): Parameters<typeof serveHttp>[1] {
  const hasRedis = (): Promise<boolean> =>
    database.redis.ping().then(
      () => true,
      () => false,
    );
  return {
    slack: slack?.handler && { path: slack.eventsPath, handler: slack.handler },
    unhealthy: async () => ((await hasRedis()) ? workers.stalled() : []),
    unready: async () => [
      ...((await hasRedis()) ? await workers.stalled() : ['Redis does not answer.']),
      ...(slack?.isConnected() === false ? ['The socket to Slack is closed.'] : []),
      ...(workers.isRunning ? [] : ['The workers are not running.']),
    ],
  };
}
