import { type Job, Worker } from 'bullmq';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../text/duration.ts';
import type { Context } from './context.ts';
import { KEEP_NOTHING } from './queues.ts';

/** With these, a killed worker's job is taken over within 15 s. A check blocks for far less. */
const LOCK_MS = 10 * SECOND;
const STALLED_CHECK_MS = 2500;
/** Longer than any one job takes, a remedy that waits for a controller included. */
const STALLED_AFTER_MS = 10 * MINUTE;
const START_GAP_MS = 75;
const SCHEDULE_WATCH_MS = 3 * SECOND;
const SCHEDULE_RENEW_MS = 10 * MINUTE;

export interface Duty {
  queue: string;
  handlers: Record<string, (job: Job) => Promise<void>>;
  scheduled: { job: string; everyMs: number };
  /** Without this, one job runs at a time across all replicas. */
  concurrency?: number;
}

/** This process's workers, and the schedules that feed them. */
export class Workers {
  readonly #workers: Worker[];
  readonly #marker = `scheduled:${randomUUID()}`;
  #watch: NodeJS.Timeout | undefined;

  constructor(
    private readonly duties: readonly Duty[],
    private readonly context: Context,
  ) {
    this.#workers = duties.map((duty) => this.#workerFor(duty));
  }

  async start(): Promise<void> {
    await this.#schedule();
    this.#watch = setInterval(() => void this.#schedule().catch(() => {}), SCHEDULE_WATCH_MS);
    void this.#runOneByOne();
  }

  get isRunning(): boolean {
    return this.#watch !== undefined;
  }

  /** The queues whose scheduled job no replica has started for far too long, though Redis answers. */
  async stalled(): Promise<string[]> {
    const { queues } = this.context;
    const lines = await Promise.all(
      this.duties.map(async ({ queue, scheduled }) => {
        const { next = Infinity } =
          (await queues.named(queue).getJobScheduler(scheduled.job)) ?? {};
        return Date.now() - next > STALLED_AFTER_MS ? [`Queue ${queue} has stopped moving.`] : [];
      }),
    );
    return lines.flat();
  }

  /** Lets the jobs in hand finish. */
  async stop(): Promise<void> {
    clearInterval(this.#watch);
    this.#watch = undefined;
    await Promise.all(this.#workers.map((worker) => worker.close()));
  }

  /** All at once, a fleet's first listings would be in memory together, and time each other out. */
  async #runOneByOne(): Promise<void> {
    for (const worker of this.#workers) {
      if (!this.isRunning) return;
      void worker.run();
      await sleep(START_GAP_MS);
    }
  }

  /** Schedules live in Redis, and go with its data. The marker shows when that has happened. */
  async #schedule(): Promise<void> {
    const { database, queues } = this.context;
    if (await database.read(this.#marker)) return;
    await Promise.all(
      this.duties.map(async ({ queue: name, scheduled: { job, everyMs }, concurrency }) => {
        const queue = queues.named(name);
        if (concurrency === undefined) await queue.setGlobalConcurrency(1);
        await queue.upsertJobScheduler(job, { every: everyMs }, { name: job, opts: KEEP_NOTHING });
      }),
    );
    await database.commit({ commands: [['SET', this.#marker, 'true', 'PX', SCHEDULE_RENEW_MS]] });
  }

  #workerFor({ queue, handlers, concurrency = 1 }: Duty): Worker {
    const { queues, log, metrics } = this.context;
    const worker = new Worker(queue, async (job) => handlers[job.name]?.(job), {
      connection: queues.connection,
      prefix: queues.prefix,
      concurrency,
      lockDuration: LOCK_MS,
      stalledInterval: STALLED_CHECK_MS,
      runRetryDelay: SECOND,
      autorun: false,
    });
    worker.on('failed', (job, error) => {
      metrics.jobFailures.inc({ task: job?.name ?? 'unknown' });
      log.error({ queue, job: job?.name, error }, 'A job failed, and will be tried again');
    });
    return worker.on('error', (error) =>
      log.debug({ queue, error }, 'A worker lost Redis or its lock'),
    );
  }
}
