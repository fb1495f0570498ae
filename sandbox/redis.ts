import { programPath } from './programs/index.ts';
import { freePort } from './programs/ports.ts';
import { Workspace, type Daemon } from './programs/workspace.ts';

export interface SandboxRedis {
  url: string;
  /** Stops Redis, runs `whileDown`, and starts it again on the same port with the same data. */
  restart(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

/** A real Redis on loopback, persistent and without eviction, as the bot needs it. */
export async function startRedis(
  flavour: 'redis-server' | 'valkey-server' = 'redis-server',
): Promise<SandboxRedis> {
  const program = await programPath(flavour);
  const port = await freePort();
  const workspace = new Workspace('redis');
  const settings = {
    bind: '127.0.0.1',
    port: String(port),
    dir: workspace.folder,
    save: '',
    appendonly: 'yes',
    appendfsync: 'no',
    'maxmemory-policy': 'noeviction',
  };

  async function launch(): Promise<Daemon> {
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
    const daemon = workspace.start(program, args);
    await daemon.waitFor(() => daemon.log().includes('Ready to accept connections'));
    return daemon;
  }

  let server = await workspace.closeOnError(launch);
  return {
    url: `redis://127.0.0.1:${port}`,
    async restart(whileDown) {
      await server.stop('SIGTERM');
      try {
        await whileDown?.();
      } finally {
        server = await launch();
      }
    },
    stop: () => workspace.close(),
  };
}
