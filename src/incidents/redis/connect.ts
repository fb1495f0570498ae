import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { type Environment, variable } from '../../config/environment.ts';
import type { RedisSettings } from '../../config/schema.ts';
import { messageOf, UserError } from '../../errors.ts';
import { SECOND } from '../../text/duration.ts';

export type Connection = Redis | Cluster;

/** Short enough to tell a person, within Slack's three seconds, that their click was not recorded. */
const COMMAND_TIMEOUT_MS = 2 * SECOND;
const CONNECT_TIMEOUT_MS = 10 * SECOND;

const URL_FAULT =
  'REDIS_URL must look like redis://host:6379, or rediss://… for TLS. Put a password with special characters in REDIS_PASSWORD.';

/** By what Redis or Node says. */
const FIXES: [RegExp, string][] = [
  [/WRONGPASS|NOAUTH|invalid password/, 'Check the password in REDIS_URL or REDIS_PASSWORD.'],
  [/NOPERM/, "Let its user run every command on the bot's keys."],
  [/MOVED/, 'It is a Redis Cluster: set redis.cluster to true.'],
  [/cluster support disabled/, 'It is no Redis Cluster: take out redis.cluster.'],
  [/altnames/, 'Use the name on its certificate.'],
  [/certificate/, 'Set redis.caFile to the CA that signed its certificate.'],
  [/sentinels/, 'Check redis.sentinel.'],
  [/ECONNRESET/, 'If it needs TLS, start REDIS_URL with rediss://.'],
];

/** Undefined when the bot is to run its own Redis. */
export function redisUrlFrom(
  settings: RedisSettings,
  environment: Environment,
): string | undefined {
  const location = variable(environment, 'REDIS_URL') ?? (settings.sentinel && 'redis://sentinel');
  const password = variable(environment, 'REDIS_PASSWORD');
  if (!location || !password || !URL.canParse(location)) return location;
  return Object.assign(new URL(location), { password: encodeURIComponent(password) }).href;
}

/** How to reach Redis, whichever way it is deployed. */
export class RedisAddress {
  readonly prefix: string;
  /** Without credentials. */
  readonly shown: string;
  readonly #options: RedisOptions;

  /** `location` is a `redis://` or `rediss://` URL, or the path of a Unix socket. */
  constructor(
    location: string,
    private readonly settings: RedisSettings,
  ) {
    // One hash tag puts every key in one slot, which scripts need under Redis Cluster.
    this.prefix = `{${settings.prefix}}`;
    this.#options = location.startsWith('/') ? { path: location } : optionsFrom(location, settings);
    const { path, host, port } = this.#options;
    this.shown = settings.sentinel?.nodes.join(', ') ?? path ?? `${host}:${port}`;
  }

  /** For queues: while Redis is away, commands wait. */
  patient(): Connection {
    return this.#open({ maxRetriesPerRequest: null }, true);
  }

  /** For everything else: while Redis is away, commands fail at once and are never sent later. */
  async prompt(commandTimeout = COMMAND_TIMEOUT_MS): Promise<Connection> {
    const connection = this.#open({ commandTimeout, autoResendUnfulfilledCommands: false }, false);
    try {
      await new Promise((resolve, reject) => {
        connection.once('ready', resolve).once('error', reject);
        setTimeout(() => reject(new Error('no answer')), CONNECT_TIMEOUT_MS).unref();
      });
      // Being connected does not show that this server has the bot's keys, or lets it use them.
      await connection.exists(`${this.prefix}:format`);
      return connection;
    } catch (error) {
      connection.disconnect();
      const cause = (error as { lastNodeError?: unknown }).lastNodeError ?? error;
      const reason = messageOf(cause) || String((cause as NodeJS.ErrnoException).code);
      const fix = FIXES.find(([sign]) => sign.test(reason))?.[1] ?? 'Check REDIS_URL.';
      throw new UserError(`Cannot reach Redis at ${this.shown} (${reason}). ${fix}`);
    }
  }

  #open(more: RedisOptions, enableOfflineQueue: boolean): Connection {
    const options: RedisOptions = {
      ...this.#options,
      ...more,
      keepAlive: 10 * SECOND,
      // After a failover the old master stays connected, as a replica.
      reconnectOnError: (error) => error.message.includes('READONLY'),
    };
    const connection = this.settings.cluster
      ? new Cluster([{ host: options.host, port: options.port }], {
          redisOptions: options,
          enableOfflineQueue,
          // Certificates are for the nodes' names, which ioredis would replace by their addresses.
          dnsLookup: (name, found) => found(null, name),
        })
      : new Redis({ ...options, enableOfflineQueue });
    // Whoever sends a command hears of the failure. Unheard, ioredis prints every retry.
    return connection.on('error', () => {});
  }
}

function optionsFrom(location: string, { caFile, sentinel, cluster }: RedisSettings): RedisOptions {
  const url = URL.canParse(location) ? new URL(location) : undefined;
  // An unescaped / ? or # in a password ends the host early, and the password would be shown as it.
  const isWhole = url?.hostname && !`${url.pathname}${url.search}${url.hash}`.includes('@');
  if (!url || !isWhole || !['redis:', 'rediss:'].includes(url.protocol))
    throw new UserError(URL_FAULT);
  if (!/^\/?\d*\/?$/.test(url.pathname))
    throw new UserError('The path of REDIS_URL must be the number of a database, such as /0.');
  if (caFile && url.protocol === 'redis:')
    throw new UserError(
      'redis.caFile is set, but REDIS_URL would not use TLS. Start it with rediss://.',
    );

  const endpoint = endpointOf(url);
  // Hosted services route by the server name, which Node does not send unasked.
  const servername = sentinel || cluster || isIP(endpoint.host) ? undefined : endpoint.host;
  const tls = url.protocol === 'rediss:' ? { ca: caFile && readCa(caFile), servername } : undefined;
  const password = unescape(url.password) || undefined;
  return {
    ...endpoint,
    username: unescape(url.username) || undefined,
    password,
    db: Number(url.pathname.replaceAll('/', '')),
    tls,
    ...(sentinel && {
      name: sentinel.name,
      sentinels: sentinel.nodes.map((node) => endpointOf(new URL(`redis://${node}`))),
      sentinelPassword: password,
      sentinelTLS: tls,
      enableTLSForSentinelMode: tls !== undefined,
      failoverDetector: true,
    }),
  };
}

function endpointOf({ hostname, port }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || 6379 };
}

function readCa(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`Cannot read redis.caFile: ${messageOf(error)}`);
  }
}
