import { setTimeout as sleep } from 'node:timers/promises';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { ClusterStatus, TemporaryChange } from '../incidents/cluster-status.ts';
import type { Incident } from '../incidents/incident.ts';
import type { Stores } from '../incidents/stores.ts';
import type { Queues } from './queues.ts';
import { SEVERITIES } from '../playbooks/schema.ts';
import { SECOND } from '../text/duration.ts';

/** The queues' connection waits for Redis without end, and a scrape must not. */
const READ_WITHIN_MS = 5 * SECOND;

interface State {
  open: Incident[];
  statuses: (ClusterStatus | undefined)[];
  changes: (TemporaryChange[] | undefined)[];
  depths: [string, number][];
  undelivered: number;
  isFrozen: boolean;
}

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
    // Prometheus keeps the label `job` for itself.
    'task',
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

  /** Only a process with the Slack role has this gauge. */
  watchSlack(isConnected: () => boolean): void {
    new Gauge({
      name: 'unstick_slack_connected',
      help: 'Whether this process can hear from Slack.',
      registers: this.#registers,
      collect() {
        this.set(Number(isConnected()));
      },
    });
  }

  async text(): Promise<string> {
    const state = await Promise.race([
      this.#read(),
      sleep(READ_WITHIN_MS, undefined, { ref: false }),
    ]).catch(() => undefined);
    // In one go, as scrapes overlap. What is unknown is left out, since 0 would be good news.
    for (const gauge of Object.values(this.#stored)) {
      gauge.reset();
      gauge.remove({});
    }
    if (state) this.#show(state);
    this.#redisUp.set(Number(state !== undefined));
    return this.#registry.metrics();
  }

  async #read(): Promise<State> {
    const { clusters, stores } = this;
    const [open, statuses, changes, undelivered, freeze] = await Promise.all([
      stores.incidents.open(clusters),
      stores.statuses.of(clusters),
      stores.statuses.temporaryChanges(clusters),
      stores.incidents.undelivered(),
      stores.brakes.frozen(),
    ]);
    const depths = await this.queues.depths();
    return {
      open,
      statuses,
      changes,
      depths,
      undelivered: undelivered.length,
      isFrozen: freeze !== undefined,
    };
  }

  #show({ open, statuses, changes, depths, undelivered, isFrozen }: State): void {
    const { clusters } = this;
    const gauges = this.#stored;
    const now = Date.now();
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
    gauges.undelivered.set(undelivered);
    gauges.frozen.set(Number(isFrozen));
    for (const [queue, depth] of depths) gauges.queueDepth.set({ queue }, depth);
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: this.#registers });
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: this.#registers });
  }
}
