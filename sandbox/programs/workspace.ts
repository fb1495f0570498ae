import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { until } from './until.ts';

// Both scripts wait on a pipe from this process, which the kernel closes however the process ends,
// SIGKILL included. Each runs in a process group of its own, and that group is all `kill 0` reaches.
const RUN_UNTIL_ORPHANED = 'exec 3<&0; (read _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-';
const REMOVE_WHEN_ORPHANED = 'read _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }';

const LOG_LINES = 20;

export interface Daemon {
  pid: number | undefined;
  /** What it has printed since it started. */
  log(): string;
  /** Waits for the condition, and fails with the end of the log if the program exits first. */
  waitFor(condition: () => unknown): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
  exited: Promise<void>;
}

/** A temporary folder and the programs that run in it. None of them outlives this process. */
export class Workspace {
  readonly folder: string;
  readonly #sweeper: ChildProcess;
  readonly #swept: Promise<void>;
  readonly #daemons: Daemon[] = [];

  constructor(name: string) {
    this.folder = mkdtempSync(join(tmpdir(), `unstick-${name}-`));
    this.#sweeper = spawn('/bin/sh', ['-c', REMOVE_WHEN_ORPHANED, 'sh', this.folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#swept = exitOf(this.#sweeper);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  /** Writes a file and returns its path. */
  write(name: string, text: string): string {
    writeFileSync(this.path(name), text, { mode: 0o600 });
    return this.path(name);
  }

  start(file: string, args: string[], env: NodeJS.ProcessEnv = process.env): Daemon {
    const name = basename(file);
    // A file, as a pipe would stall the program whenever this process is too busy to read.
    const logFile = this.path(`${name}-${this.#daemons.length}.log`);
    const output = openSync(logFile, 'w');
    const child = spawn('/bin/sh', ['-c', RUN_UNTIL_ORPHANED, 'sh', file, ...args], {
      cwd: this.folder,
      env,
      detached: true,
      stdio: ['pipe', output, output],
    });
    closeSync(output);

    const running = new AbortController();
    const exited = exitOf(child).then(() => running.abort(new Error('It exited')));
    const log = (): string => readFileSync(logFile, 'utf8');
    const daemon: Daemon = {
      pid: child.pid,
      log,
      exited,
      async waitFor(condition) {
        try {
          await until(condition, { what: 'it', signal: running.signal });
        } catch (cause) {
          const fault = running.signal.aborted ? 'exited' : 'did not become ready';
          const tail = log().trimEnd().split('\n').slice(-LOG_LINES).join('\n');
          throw new Error(`${name} ${fault}. Its log ends:\n${tail}`, { cause });
        }
      },
      async stop(signal = 'SIGKILL') {
        child.kill(signal);
        await exited;
      },
    };
    this.#daemons.push(daemon);
    return daemon;
  }

  /** Kills the programs and removes the folder. */
  async close(): Promise<void> {
    await Promise.all(this.#daemons.map((daemon) => daemon.stop()));
    this.#sweeper.stdin?.destroy();
    await this.#swept;
  }

  /** Runs a start-up, and closes the workspace if it fails. */
  async closeOnError<T>(startUp: () => Promise<T>): Promise<T> {
    try {
      return await startUp();
    } catch (error) {
      await this.close();
      throw error;
    }
  }
}

function exitOf(child: ChildProcess): Promise<void> {
  return new Promise((resolve) => {
    child.once('exit', () => resolve()).once('error', () => resolve());
  });
}
