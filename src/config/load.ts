import { UserError } from '../errors.ts';
import { SECOND } from '../text/duration.ts';
import { audienceFrom, type Environment } from './environment.ts';
import { Routes } from './routes.ts';
import { type ConfigFile, configFile } from './schema.ts';
import { parseYamlFile, readYamlFile } from './yaml-file.ts';

export interface Flags {
  config?: string;
  every?: number;
  stuckAfter?: number;
}

export interface Settings extends Omit<ConfigFile, 'routes' | 'every'> {
  every: number;
  routes: Routes;
}

const DEFAULT_EVERY_MS = 15 * SECOND;
const SHORTEST_EVERY_MS = 100;

/** Flags win over the environment, and the environment over the file. */
export function loadSettings(flags: Flags, environment: Environment): Settings {
  const file = flags.config
    ? parseYamlFile(readYamlFile(flags.config), configFile)
    : configFile.parse({});
  const { channel = file.channel, approvers = file.approvers } = audienceFrom(environment);
  const every = flags.every ?? file.every ?? DEFAULT_EVERY_MS;
  if (every < SHORTEST_EVERY_MS)
    throw new UserError('Checks cannot be less than 100ms apart. Raise `every`.');

  const config = { ...file, channel, approvers, stuckAfter: flags.stuckAfter ?? file.stuckAfter };
  return { ...config, every, routes: new Routes(config) };
}
