import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { ClusterApi } from '../../cluster/api/api.ts';
import { LiveSource } from '../../cluster/live/live-source.ts';
import {
  listenFrom,
  slackCredentialsFrom,
  stateFolderFrom,
  variable,
} from '../../config/environment.ts';
import { type Flags, loadSettings } from '../../config/load.ts';
import { UserError } from '../../errors.ts';
import { redisUrlFrom } from '../../incidents/redis/connect.ts';
import { privateRedis } from '../../incidents/redis/private-server.ts';
import { storesIn } from '../../incidents/stores.ts';
import type { Context } from '../../jobs/context.ts';
import { checksDuty, remediesDuty } from '../../jobs/duties.ts';
import { Metrics } from '../../jobs/metrics.ts';
import { Queues } from '../../jobs/queues.ts';
import { type Duty, Workers } from '../../jobs/workers.ts';
import { createLog } from '../../log.ts';
import { SECOND } from '../../text/duration.ts';
import { chosen, fleetOf, type Member, ownAmong } from '../fleet.ts';
import { openStorage } from '../storage.ts';
import { endpointsOf } from './health.ts';
import { serveHttp } from './http.ts';
import { watchRedis } from './redis-watch.ts';
import { needsClusters, NO_CHANNEL, type Role, ROLES } from './roles.ts';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error'];

/** Kubernetes kills a pod 30 s after asking it to stop. An unfinished run is taken over safely. */
const STOP_WITHIN_MS = 20 * SECOND;

/** Where memory is plentiful, V8 lets the heap grow to four times what is in use before it collects. */
const HEAP_GROWTH_PERCENT = 20;

interface Options extends Flags {
  roles?: string[];
  clusters?: string[];
}

export async function serve(options: Options): Promise<number> {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  const { env } = process;
  const roles = chosen(ROLES, options.roles, '--roles');
  const settings = loadSettings(options, env);
  const listen = listenFrom(env);
  const credentials = roles.includes('slack') ? slackCredentialsFrom(env) : undefined;
  if (credentials && !settings.routes.fallback.channel) throw new UserError(NO_CHANNEL);
  const members = await fleetOf(settings, env);
  const fleet = members.map(({ name }) => name);
  const own = needsClusters(roles) ? ownAmong(members, options.clusters, settings) : [];
  const clusters = own.map(({ name }) => name);

  const level = variable(env, 'UNSTICK_LOG_LEVEL')?.toLowerCase() ?? 'info';
  const log = createLog(chosen(LOG_LEVELS, [level], 'UNSTICK_LOG_LEVEL')[0]);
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
  const { rules } = settings;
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
  const workers = new Workers(
    [...(slack ? [slack.duty] : []), ...own.flatMap((member) => dutiesFor(member, roles, context))],
    context,
  );
  if (slack) context.metrics.watchSlack(() => slack.isConnected());
  const server = await serveHttp(listen, endpointsOf(workers, slack, context), context);
  const stopAsked = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  await workers.start();
  const isPrivate = !redisUrlFrom(settings.redis, env);
  const unwatch = watchRedis(
    context,
    isPrivate ? () => privateRedis(stateFolderFrom(env)) : undefined,
  );
  if (roles.includes('checks')) for (const cluster of clusters) queues.check(cluster);
  log.info({ roles, clusters, listen: server?.address() }, 'Unstick is running');

  await stopAsked;
  log.info('Stopping');
  // The server stays up meanwhile, unready, so that a click on its way is still answered.
  const finished = await Promise.race([
    Promise.allSettled([slack?.stop(), workers.stop()]),
    sleep(STOP_WITHIN_MS),
  ]);
  if (!finished) log.warn('Some jobs did not finish. The next worker takes them over');
  server?.close();
  await unwatch();
  await storage.close();
  log.info('Stopped');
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
