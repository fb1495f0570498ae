import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Environment, stateFolderFrom } from '../../config/environment.ts';
import type { RedisSettings } from '../../config/schema.ts';
import { messageOf } from '../../errors.ts';
import { type Connection, redisUrlFrom } from '../../incidents/redis/connect.ts';
import { openStorage } from '../storage.ts';
import { failed, note, ok, type Result, warning } from './result.ts';

type Info = Record<string, string | undefined>;

const OLDEST_VERSION = '6.2';
const WHERE = "in redis.conf or your provider's settings";

/** Reads INFO, since managed services often forbid CONFIG. Writes nothing. */
export async function checkRedis(
  settings: RedisSettings,
  environment: Environment,
): Promise<Result[]> {
  if (!redisUrlFrom(settings, environment)) return checkPrivateRedis(environment);
  const { address, database, close } = await openStorage(settings, environment);
  const { redis } = database;
  try {
    const answers = [
      ok(`It answers at ${address.shown}`),
      await checkScripts(redis, address.prefix),
    ];
    const info = await redis.info().then(parseInfo, () => undefined);
    if (!info) {
      const fix = `Allow INFO, or see to appendonly yes and maxmemory-policy noeviction ${WHERE}.`;
      return [...answers, warning('Its persistence and eviction policy cannot be read', fix)];
    }
    return [
      ...answers,
      checkVersion(info.redis_version ?? '', info.valkey_version),
      await checkPersistence(info, redis),
      checkEviction(info),
      ...(info.role === 'slave'
        ? [failed('It is a replica', 'Give REDIS_URL the master, or set redis.sentinel.')]
        : []),
    ];
  } finally {
    await close();
  }
}

async function checkPrivateRedis(environment: Environment): Promise<Result[]> {
  const { stdout } = await promisify(execFile)('redis-server', ['--version']).catch(() => ({
    stdout: '',
  }));
  const version = /v=(\S+)/.exec(stdout)?.[1];
  if (!version) {
    return [
      failed(
        'There is no Redis',
        'Set REDIS_URL, or install redis-server so that the bot can run its own.',
      ),
    ];
  }
  return [
    note(`REDIS_URL is not set, so the bot runs its own in ${stateFolderFrom(environment)}`),
    checkVersion(version),
  ];
}

function parseInfo(text: string): Info {
  return Object.fromEntries(
    [...text.matchAll(/^(\w+):(.*?)\r?$/gm)].map(([, name = '', value]) => [name, value]),
  );
}

function checkScripts(redis: Connection, prefix: string): Promise<Result> {
  return redis.eval('return 1', 1, `${prefix}:format`).then(
    () => ok('It runs scripts'),
    (error: unknown) =>
      failed(`It runs no scripts (${messageOf(error)})`, "Give the bot's user +@scripting."),
  );
}

function checkVersion(version: string, valkey?: string): Result {
  const name = valkey ? `Valkey ${valkey}` : `Redis ${version}`;
  return version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) >= 0
    ? ok(`It is ${name}`)
    : failed(`${name} is too old`, `Upgrade it to ${OLDEST_VERSION} or later.`);
}

async function checkPersistence(info: Info, redis: Connection): Promise<Result> {
  if (info.aof_enabled === '1') return ok('It keeps an append-only file');
  const fix = `Set appendonly yes ${WHERE}.`;
  const [, save] = (await redis.config('GET', 'save').catch(() => [])) as string[];
  return save === ''
    ? failed('It saves nothing, so a restart loses incidents, approvals and the audit trail', fix)
    : warning('It keeps no append-only file, so a crash can lose approvals and audit records', fix);
}

function checkEviction({ maxmemory_policy: policy, maxmemory }: Info): Result {
  if (policy === 'noeviction') return ok('It evicts nothing');
  const fix = `Set maxmemory-policy noeviction ${WHERE}.`;
  if (policy === undefined) return warning('Its eviction policy cannot be read', fix);
  const text = `Its eviction policy is ${policy}, which drops keys when memory is full`;
  return maxmemory === '0' ? warning(text, fix) : failed(text, fix);
}
