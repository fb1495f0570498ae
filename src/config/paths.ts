import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { ConfigFile } from './schema.ts';

/** The files that a configuration names are found from its own folder, wherever the bot is started. */
export function withPathsFrom(folder: string, config: ConfigFile): ConfigFile {
  const found = (path: string): string =>
    path.startsWith('~/') ? resolve(homedir(), path.slice(2)) : resolve(folder, path);
  const { clusters, redis } = config;
  return {
    ...config,
    redis: { ...redis, caFile: redis.caFile && found(redis.caFile) },
    clusters: clusters.map(({ kubeconfig, ssh, ...cluster }) => ({
      ...cluster,
      kubeconfig: kubeconfig && found(kubeconfig),
      ssh: ssh && {
        ...ssh,
        identityFile: found(ssh.identityFile),
        knownHostsFile: found(ssh.knownHostsFile),
      },
    })),
  };
}
