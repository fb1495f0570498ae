import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { readFileSync } from 'node:fs';
import type { RedisSettings } from '../../config/schema.ts';
import { messageOf, UserError } from '../../errors.ts';
import { SECOND } from '../../text/duration.ts';

export type Connection = Redis | Cluster;

/** Short enough to tell a person, within Slack's three seconds, that their click was not recorded. */
const COMMAND_TIMEOUT_MS = 2 * SECOND;
const CONNECT_TIMEOUT_MS = 10 * SECOND;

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
      return connection;
    } catch (error) {
      connection.disconnect();
      const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
      throw new UserError(`Cannot reach Redis at ${this.shown} (${reason}). Check REDIS_URL.`);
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
        })
      : new Redis({ ...options, enableOfflineQueue });
    // Whoever sends a command hears of the failure. Unheard, ioredis prints every retry.
    return connection.on('error', () => {});
  }
}

function optionsFrom(location: string, { caFile, sentinel }: RedisSettings): RedisOptions {
  const url = URL.canParse(location) ? new URL(location) : undefined;
  if (!url || !['redis:', 'rediss:'].includes(url.protocol)) {
    throw new UserError('REDIS_URL must look like redis://host:6379, or rediss://… for TLS.');
  }
  const tls = url.protocol === 'rediss:' ? { ca: caFile && readCa(caFile) } : undefined;
  const password = decodeURIComponent(url.password) || undefined;
  return {
    ...endpointOf(url),
    username: decodeURIComponent(url.username) || undefined,
    password,
    db: Number(url.pathname.slice(1)) || 0,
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
