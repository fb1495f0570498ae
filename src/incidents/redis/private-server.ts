import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, type Stats, statSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../errors.ts';
import { SECOND } from '../../text/duration.ts';

export interface PrivateRedis {
  socket: string;
  stop(): Promise<void>;
}

/** The shortest limit on a socket's path, that of macOS. */
const SOCKET_PATH_LIMIT = 103;
const POLL_MS = 25;
/** Redis listens before it loads its data, so a claim this old was left by a process that died. */
const CLAIM_MS = 10 * SECOND;
const WRITABLE_BY_ALL = 0o002;
const COMMAND_NOT_FOUND = 127;

/**
 * Becomes redis-server, beside a watcher that stops it once standard input closes. That happens when
 * the bot ends, even by SIGKILL.
 */
const TETHERED = 'umask 077; exec 3<&0; (read -r _ <&3; kill $$) & exec redis-server "$@"';

/** Runs a persistent Redis that only this user can reach, unless one already runs in `folder`. */
export async function privateRedis(folder: string): Promise<PrivateRedis> {
  const dir = resolve(folder);
  const socket = join(dir, 'redis.sock');
  if (socket.length > SOCKET_PATH_LIMIT) {
    throw new UserError(
      `${dir} is too long a path for a Unix socket. Set UNSTICK_STATE_DIR to a shorter one.`,
    );
  }
  prepare(dir);

  // Two servers that started at once would append to the same file.
  const claim = join(dir, 'starting');
  while (!tryToClaim(claim)) await sleep(POLL_MS);
  try {
    if (await isListening(socket)) return { socket, stop: () => Promise.resolve() };
    return await start(dir, socket);
  } finally {
    rmSync(claim, { recursive: true, force: true });
  }
}

/** Whoever can put a socket or a data file in the folder can forge an approval. */
function prepare(dir: string): void {
  let stats: Stats;
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    stats = statSync(dir);
  } catch (error) {
    throw unusable(dir, error);
  }
  const isOwn = stats.uid === process.getuid?.() || stats.uid === 0;
  if (isOwn && !(stats.mode & WRITABLE_BY_ALL)) return;
  throw new UserError(
    `Other users can write to ${dir}, and so could forge approvals. Set UNSTICK_STATE_DIR to a folder of this user's alone.`,
  );
}

function unusable(dir: string, error: unknown): UserError {
  return new UserError(
    `Cannot keep state in ${dir} (${messageOf(error)}). Set UNSTICK_STATE_DIR or REDIS_URL.`,
  );
}

function tryToClaim(claim: string): boolean {
  try {
    mkdirSync(claim);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw unusable(dirname(claim), error);
    const madeAt = statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - madeAt) > CLAIM_MS) rmSync(claim, { recursive: true, force: true });
    return false;
  }
}

async function start(dir: string, socket: string): Promise<PrivateRedis> {
  const log = join(dir, 'redis.log');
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
  const server = spawn('/bin/sh', ['-c', TETHERED, 'sh', ...args], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  await once(server, 'spawn');
  const exited = once(server, 'exit');

  while (!(await isListening(socket))) {
    if (server.exitCode === COMMAND_NOT_FOUND)
      throw new UserError(
        'Set REDIS_URL, or install redis-server so that the bot can run its own.',
      );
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
