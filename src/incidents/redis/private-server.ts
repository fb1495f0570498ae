import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../errors.ts';

export interface PrivateRedis {
  socket: string;
  stop(): Promise<void>;
}

/** The shortest limit on a socket's path, that of macOS. */
const SOCKET_PATH_LIMIT = 103;
const POLL_MS = 25;

/** Runs a persistent Redis that only this user can reach, unless one already runs in `folder`. */
export async function privateRedis(folder: string): Promise<PrivateRedis> {
  const dir = resolve(folder);
  const socket = join(dir, 'redis.sock');
  const log = join(dir, 'redis.log');
  if (socket.length > SOCKET_PATH_LIMIT) {
    throw new UserError(
      `${dir} is too long a path for a Unix socket. Set UNSTICK_STATE_DIR to a shorter one.`,
    );
  }
  if (await isListening(socket)) return { socket, stop: () => Promise.resolve() };
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(
      `Cannot keep state in ${dir} (${messageOf(error)}). Set UNSTICK_STATE_DIR or REDIS_URL.`,
    );
  }

  const settings = {
    port: '0',
    unixsocket: socket,
    unixsocketperm: '700',
    dir,
    logfile: log,
    loglevel: 'warning',
    appendonly: 'yes',
    appendfsync: 'everysec',
    save: '',
    'maxmemory-policy': 'noeviction',
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  // Detached, so that Ctrl-C reaches the bot alone, which still needs Redis while it stops.
  const server = spawn('redis-server', args, { stdio: 'ignore', detached: true });
  await once(server, 'spawn').catch(() => {
    throw new UserError('Set REDIS_URL, or install redis-server so that the bot can run its own.');
  });
  const exited = once(server, 'exit');
  process.once('exit', () => server.kill());

  while (!(await isListening(socket))) {
    if (server.exitCode !== null || server.signalCode)
      throw new UserError(`The private Redis did not start. See ${log}.`);
    await sleep(POLL_MS);
  }
  return {
    socket,
    async stop() {
      server.kill();
      await exited;
    },
  };
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
