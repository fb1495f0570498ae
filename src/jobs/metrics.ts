import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Stores } from '../incidents/stores.ts';
import type { Queues } from './queues.ts';
import { SEVERITIES } from '../playbooks/schema.ts';
import { SECOND } from '../text/duration.ts';

/** Counters are this process's own. Gauges come from Redis, so every replica reports the same. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #registers = [this.#registry];

  readonly checkSeconds = new Histogram({
    name: 'unstick_check_duration_seconds',
    help: 'How long checks take.',
    buckets: [0.01, 0.05, 0.1, 0.5, 2, 10, 60],
    registers: this.#registers,
  });
  readonly remedies = this.#counter(
    'unstick_remedies_total',
    'Remedy runs by result.',
    'cluster',
    'remedy',
    'result',
  );
  readonly jobFailures = this.#counter(
    'unstick_job_failures_total',
    'Jobs that ended in an error.',
    'job',
  );
  readonly slackFailures = this.#counter(
    'unstick_slack_failures_total',
    'Posts and edits that Slack did not take.',
  );

  readonly #redisUp = this.#gauge('unstick_redis_up', 'Whether Redis answered this scrape.');
  readonly #stored = {
    incidents: this.#gauge('unstick_incidents', 'Open incidents.', 'cluster', 'severity'),
    checkAge: this.#gauge(
      'unstick_check_age_seconds',
      'Time since a check last reached the cluster.',
      'cluster',
    ),
    blindSpots: this.#gauge(
      'unstick_blind_spots',
      'What the last check could not read.',
      'cluster',
    ),
    overdue: this.#gauge(
      'unstick_overdue_restores',
      'Temporary changes past their deadline.',
      'cluster',
    ),
    queueDepth: this.#gauge('unstick_queue_depth', 'Jobs waiting for a worker.', 'queue'),
    undelivered: this.#gauge(
      'unstick_undelivered_incidents',
      'Incidents whose card or thread is behind.',
    ),
    frozen: this.#gauge('unstick_frozen', 'Whether remedies are frozen.'),
  };
  readonly #startedAt = Date.now();

  constructor(
    private readonly clusters: readonly string[],
    private readonly stores: Stores,
    private readonly queues: Queues,
  ) {
    collectDefaultMetrics({ register: this.#registry });
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  async text(): Promise<string> {
    const isUp = await this.#readRedis().then(
      () => true,
      () => false,
    );
    this.#redisUp.set(Number(isUp));
    return this.#registry.metrics();
  }

  async #readRedis(): Promise<void> {
    const { clusters, stores } = this;
    const gauges = this.#stored;
    const now = Date.now();
    for (const gauge of Object.values(gauges)) gauge.reset();
    const [open, statuses, changes] = await Promise.all([
      stores.incidents.open(clusters),
      stores.statuses.of(clusters),
      stores.statuses.temporaryChanges(clusters),
    ]);

    clusters.forEach((cluster, at) => {
      for (const severity of SEVERITIES) {
        const alike = open.filter(
          (one) => one.cluster === cluster && one.finding.severity === severity,
        );
        gauges.incidents.set({ cluster, severity }, alike.length);
      }
      const overdue = changes[at]?.filter(({ deadline }) => deadline && Date.parse(deadline) < now);
      gauges.checkAge.set({ cluster }, (now - (statuses[at]?.seenAt ?? this.#startedAt)) / SECOND);
      gauges.blindSpots.set({ cluster }, statuses[at]?.blindSpots.length ?? 0);
      gauges.overdue.set({ cluster }, overdue?.length ?? 0);
    });
    gauges.undelivered.set((await stores.incidents.undelivered()).length);
    gauges.frozen.set(Number((await stores.brakes.frozen()) !== undefined));
    for (const [queue, depth] of await this.queues.depths())
      gauges.queueDepth.set({ queue }, depth);
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: this.#registers });
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: this.#registers });
  }
}
