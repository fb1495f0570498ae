import { Queue } from 'bullmq';
import type { Connection } from '../incidents/redis/connect.ts';

/** Each cluster has its own queues, so a slow cluster holds up no other, and workers can shard. */
export const queueNames = {
  notify: 'notify',
  checks: (cluster: string): string => `checks-${encodeURIComponent(cluster)}`,
  remedies: (cluster: string): string => `remedies-${encodeURIComponent(cluster)}`,
};

/** Results and failures are in the incidents and the log. */
export const KEEP_NOTHING = { removeOnComplete: true, removeOnFail: true };

/**
 * Jobs only say "look now". What there is to do is stored with the incidents, and scheduled jobs look
 * anyway, so a job that is lost or runs twice does no harm.
 */
export class Queues {
  readonly #queues = new Map<string, Queue>();

  constructor(
    readonly connection: Connection,
    readonly prefix: string,
  ) {}

  named(name: string): Queue {
    let queue = this.#queues.get(name);
    if (!queue) {
      const { connection, prefix } = this;
      const streams = { events: { maxLen: 100 } };
      queue = new Queue(name, { connection, prefix, streams, defaultJobOptions: KEEP_NOTHING });
      this.#queues.set(
        name,
        queue.on('error', () => {}),
      );
    }
    return queue;
  }

  notify(delay = 0): void {
    this.#nudge(queueNames.notify, 'notify', delay);
  }

  check(cluster: string, delay = 0): void {
    this.#nudge(queueNames.checks(cluster), 'check', delay);
  }

  remediate(cluster: string): void {
    this.#nudge(queueNames.remedies(cluster), 'remediate', 0);
  }

  depths(): Promise<[string, number][]> {
    return Promise.all(
      [...this.#queues].map(async ([name, queue]): Promise<[string, number]> => [
        name,
        await queue.getWaitingCount(),
      ]),
    );
  }

  #nudge(queue: string, job: string, delay: number): void {
    const deduplication = { id: `${job}-in-${delay}`, keepLastIfActive: true };
    this.named(queue)
      .add(job, {}, { delay, deduplication })
      .catch(() => {});
  }
}
