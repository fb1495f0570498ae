import { dirname } from 'node:path';
import { UserError } from '../errors.ts';
import type { Rules } from '../playbooks/examine.ts';
import { loadLibrary } from '../playbooks/library.ts';
import { SECOND } from '../text/duration.ts';
import { audienceFrom, type Environment } from './environment.ts';
import { faultsInLinks, unknownNames } from './names.ts';
import { withPathsFrom } from './paths.ts';
import { isAmong, Routes } from './routes.ts';
import { type ConfigFile, configFile } from './schema.ts';
import { faultAt, parseYamlFile, type Path, readYamlFile } from '../text/yaml-file.ts';

export interface Flags {
  config?: string;
  playbooks?: string;
  every?: number;
  stuckAfter?: number;
}

export interface Settings extends Omit<
  ConfigFile,
  'routes' | 'every' | 'playbooks' | 'stuckAfter'
> {
  every: number;
  routes: Routes;
  rules: Rules;
}

const DEFAULT_EVERY_MS = 15 * SECOND;
const SHORTEST_EVERY_MS = 100;

/** The file as it stands, and a way to point at a place in it. */
export function readConfig(path: string | undefined): {
  config: ConfigFile;
  fault: (path: Path, message: string) => string;
} {
  if (path === undefined) return { config: configFile.parse({}), fault: (_, message) => message };
  const file = readYamlFile(path);
  return {
    config: withPathsFrom(dirname(path), parseYamlFile(file, configFile)),
    fault: (inside, message) => faultAt(file, inside, message),
  };
}

/** Flags win over the environment, and the environment over the file. */
export function loadSettings(flags: Flags, environment: Environment): Settings {
  const { config, fault } = readConfig(flags.config);
  const library = loadLibrary({ folder: flags.playbooks, settings: config.playbooks, fault });
  const faults = [...unknownNames(config, library), ...faultsInLinks(config)].map(
    ({ path, message }) => fault(path, message),
  );
  if (faults.length > 0) throw new UserError(faults.join('\n'));

  const every = flags.every ?? config.every ?? DEFAULT_EVERY_MS;
  if (every < SHORTEST_EVERY_MS) {
    throw new UserError('Checks cannot be less than 100ms apart. Raise `every`.');
  }
  const { channel = config.channel, approvers = config.approvers } = audienceFrom(environment);
  const disabled = library.remedies
    .map(({ id }) => id)
    .filter((id) => isAmong(id, config.remedies.disabled));
  const routes = new Routes({ ...config, channel, approvers });
  return {
    ...config,
    remedies: { ...config.remedies, disabled },
    every,
    routes,
    rules: { library, stuckAfterMs: flags.stuckAfter ?? config.stuckAfter },
  };
}
