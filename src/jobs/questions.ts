/** What the Slack role asks of a cluster's checker, which may be another process. */
import type { Job } from 'bullmq';
import { randomUUID } from 'node:crypto';
import { type ClusterList, clustersIn } from '../assessment/clusters.ts';
import { explain, type Explanation, type Query } from '../assessment/why.ts';
import { settle } from '../cluster/snapshot.ts';
import { inTurns } from '../cluster/turns.ts';
import { messageOf, UserError } from '../errors.ts';
import type { Connection } from '../incidents/redis/connect.ts';
import type { Target } from '../preflight/target.ts';
import { MINUTE, SECOND } from '../text/duration.ts';
import { askedFacets } from './asked-facets.ts';
import type { Checker } from './check.ts';
import type { ClusterContext } from './context.ts';
import { runPreflight } from './preflight.ts';
import type { CheckRequest } from './look.ts';
import { queueNames, type Queues } from './queues.ts';

/** Long enough for a first listing of a large kind. */
const ANSWER_MS = 20 * SECOND;
/** A preflight may drain thousands of nodes. */
const PREFLIGHT_MS = 5 * MINUTE;

interface Answerer extends ClusterContext {
  checker: Checker;
}

const answers = {
  check: (request: CheckRequest, { checker }: Answerer): Promise<void> =>
    checker.check({ ...request, asked: true }),
  why: (query: Query, { source, rules }: Answerer): Promise<Explanation> =>
    inTurns(source, (snapshot) => explain(query, snapshot, rules)),
  facets: askedFacets,
  preflight: (target: Target, { source, rules }: Answerer) => runPreflight(target, source, rules),
  clusters: (
    { namespace }: { namespace?: string },
    { source, rules }: Answerer,
  ): Promise<ClusterList> =>
    settle(source, (snapshot) => clustersIn(snapshot, rules.library, namespace)),
};

type Topic = keyof typeof answers;
type Question<T extends Topic> = Parameters<(typeof answers)[T]>[0];
type Answer<T extends Topic> = Awaited<ReturnType<(typeof answers)[T]>>;

interface Envelope {
  id: string;
  topic: Topic;
  question: never;
  replyTo: string;
  expires: number;
}

interface Reply {
  id: string;
  answer?: unknown;
  failure?: string;
}

export async function answer(job: Job<Envelope>, answerer: Answerer): Promise<void> {
  const { id, topic, question, replyTo, expires } = job.data;
  if (Date.now() > expires) return;
  const reply: Reply = await answers[topic](question, answerer).then(
    (result) => ({ id, answer: result }),
    (error: unknown) => ({ id, failure: messageOf(error) }),
  );
  await answerer.database.redis.publish(replyTo, JSON.stringify(reply));
}

/** Answers come back over one subscription, however many clusters there are. */
export class Asker {
  readonly #channel: string;
  readonly #waiting = new Map<string, (reply: Reply) => void>();

  constructor(
    private readonly queues: Queues,
    private readonly subscriber: Connection,
  ) {
    this.#channel = `${queues.prefix}:answers:${randomUUID()}`;
  }

  async start(): Promise<void> {
    this.subscriber.on('message', (_: string, text: string) => {
      const reply = JSON.parse(text) as Reply;
      this.#waiting.get(reply.id)?.(reply);
    });
    await this.subscriber.subscribe(this.#channel);
  }

  async ask<T extends Topic>(cluster: string, topic: T, question: Question<T>): Promise<Answer<T>> {
    const id = randomUUID();
    const patience = topic === 'preflight' && !(question as Target).node ? PREFLIGHT_MS : ANSWER_MS;
    const envelope = {
      id,
      topic,
      question,
      replyTo: this.#channel,
      expires: Date.now() + patience,
    };
    const queue = this.queues.named(queueNames.checks(cluster));
    let timer: NodeJS.Timeout | undefined;
    try {
      const reply = await new Promise<Reply>((resolve, reject) => {
        this.#waiting.set(id, resolve);
        timer = setTimeout(() => {
          // With no checker running, questions would pile up.
          queue.remove(id).catch(() => {});
          resolve({ id, failure: 'its checker did not answer in time' });
        }, patience);
        queue.add('ask', envelope, { jobId: id }).catch(reject);
      });
      if (reply.failure) throw new UserError(`No answer about ${cluster}: ${reply.failure}.`);
      return reply.answer as Answer<T>;
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(id);
    }
  }
}
