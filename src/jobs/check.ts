import { inTurns } from '../cluster/turns.ts';
import { applySilence, nag } from '../incidents/attention.ts';
import { type Incident, isActive } from '../incidents/incident.ts';
import { openIncident, REOPEN_WINDOW_MS } from '../incidents/lifecycle.ts';
import { silenceFor } from '../incidents/silences.ts';
import { Overtaken, type Turn } from '../incidents/store.ts';
import type { ClusterContext } from './context.ts';
import { checkOf, type CheckRequest, isNews, type Known, look, type Seen, tell } from './look.ts';
import { awaitsPreview } from './remediate/preview.ts';

interface Round extends Known {
  turn: Turn;
}

/** Checks one cluster, one check at a time, and stores what has changed. */
export class Checker {
  #running: Promise<void> | undefined;

  constructor(private readonly context: ClusterContext) {}

  /** A routine check is dropped while another runs, here or in another replica. */
  async check(request: CheckRequest = {}): Promise<void> {
    if (this.#running && !request.asked) return;
    while (this.#running) await this.#running.catch(() => {});
    const stopTimer = this.context.metrics.checkSeconds.startTimer();
    this.#running = check(request, this.context).finally(() => (this.#running = undefined));
    try {
      await this.#running;
      stopTimer();
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      if (request.asked) await this.check(request);
    }
  }
}

async function check(request: CheckRequest, context: ClusterContext): Promise<void> {
  const { cluster, source, incidents, statuses, settings, queues, log } = context;
  async function round(): Promise<Round & { seen: Seen }> {
    const turn = await incidents.takeTurn(cluster);
    const [tracked, [before]] = await Promise.all([
      incidents.tracked(cluster),
      statuses.of([cluster]),
    ]);
    const known = { tracked, before, request };
    const seen = await inTurns(source, (snapshot) => look(snapshot, known, context));
    return { ...known, turn, seen };
  }

  const started = Date.now();
  let last = await round();
  if (isNews(last.seen, last.tracked, settings.every)) {
    await source.confirm(started);
    last = await round();
  }

  const { seen, before, turn } = last;
  await store(seen, last, context);
  await incidents.endTurn(turn);
  await statuses.set(cluster, seen.status);
  for (const line of seen.status.blindSpots.filter((one) => !before?.blindSpots.includes(one))) {
    log.warn({ cluster }, line);
  }

  // This halves the wait for a card. However many are due, only one such check waits at a time.
  const untilDue = seen.nextDueAt - Date.now();
  if (untilDue < settings.every / 2) queues.check(cluster, settings.every / 2);
}

async function store(
  seen: Seen,
  { tracked, turn, request }: Round,
  { cluster, incidents, silences, settings, queues, log }: ClusterContext,
): Promise<void> {
  const { fresh } = seen;
  const thisCheck = checkOf(seen, settings.every, request.asked);
  const { now } = thisCheck;
  const active = await silences.active(now);
  function attend(incident: Incident): Incident {
    const route = settings.routes.for(incident.facets);
    applySilence(incident, silenceFor(incident.facets, route, active), now);
    nag(incident, route, now);
    return incident;
  }

  const current: Incident[] = [];
  let changed = fresh.length > 0;
  for (const { sighting, askedAbout } of fresh) {
    const incident = attend({ ...openIncident(sighting, thisCheck), askedAbout });
    await incidents.create(incident, turn);
    current.push(incident);
    log.info(
      { cluster, incident: incident.id, cause: sighting.finding.cause },
      sighting.finding.title,
    );
  }
  for (const known of tracked) {
    const change = (incident: Incident): void => {
      tell(incident, seen, thisCheck);
      attend(incident);
    };
    const updated = await incidents.update(known.id, change, { known, turn });
    if (!updated) continue;
    current.push(updated.incident);
    changed ||= updated.changed;
    if (now - (updated.incident.closedAt ?? now) > REOPEN_WINDOW_MS) await incidents.untrack(known);
  }

  if (changed) queues.notify();
  if (current.some((one) => one.runs.some(isActive) || awaitsPreview(one, now).length > 0))
    queues.remediate(cluster);
}
