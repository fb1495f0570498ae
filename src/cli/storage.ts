import { type Environment, stateFolderFrom } from '../config/environment.ts';
import type { RedisSettings } from '../config/schema.ts';
import { RedisAddress, redisUrlFrom } from '../incidents/redis/connect.ts';
import { Database } from '../incidents/redis/database.ts';
import { privateRedis } from '../incidents/redis/private-server.ts';

export interface Storage {
  address: RedisAddress;
  database: Database;
  close: () => Promise<void>;
}

/** The Redis that the configuration names, or else the bot's own. */
export async function openStorage(
  settings: RedisSettings,
  environment: Environment,
): Promise<Storage> {
  const url = redisUrlFrom(settings, environment);
  const own = url ? undefined : await privateRedis(stateFolderFrom(environment));
  const address = new RedisAddress(own?.socket ?? url ?? '', settings);
  const database = new Database(await address.prompt(), address.prefix);
  const close = async (): Promise<void> => {
    database.redis.disconnect();
    await own?.stop();
  };
  await database.checkFormat().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { address, database, close };
}
