import { randomUUID } from 'node:crypto';
import { settle, type Snapshot, UNREACHABLE } from '../cluster/snapshot.ts';
import { applySilence, nag } from '../incidents/attention.ts';
import type { ClusterStatus } from '../incidents/cluster-status.ts';
import { type AskedAbout, type Incident, isActive, type Sighting } from '../incidents/incident.ts';
import {
  type Check,
  type Observation,
  observe,
  openIncident,
  REOPEN_WINDOW_MS,
} from '../incidents/lifecycle.ts';
import { match, type Matches } from '../incidents/matching.ts';
import { silenceFor } from '../incidents/silences.ts';
import { Overtaken, type Turn } from '../incidents/store.ts';
import { contained } from '../playbooks/examine.ts';
import { MINUTE } from '../text/duration.ts';
import { tame } from '../text/untrusted.ts';
import type { ClusterContext } from './context.ts';
import { awaitsPreview } from './remediate/preview.ts';
import { askedIn, type Cause, causesIn } from './survey.ts';
import { unreachableCause } from './unreachable.ts';

/** Longer than an API server's restart, or a control plane's failover. */
const UNREACHABLE_AFTER_MS = 3 * MINUTE;
/** Beyond this many in one cluster, the less severe wait for room. */
const MOST_OPEN = 1000;
const BLIND_SPOTS_KEPT = 20;

export interface CheckRequest {
  /** A person asked, and expects to see even small changes. */
  asked?: boolean;
  /** Open an incident for this object, overdue or not. */
  adopt?: AskedAbout;
}

interface Seen {
  observations: Map<string, Observation>;
  fresh: { sighting: Sighting; askedAbout?: AskedAbout }[];
  blindSpots: Map<string, string>;
  status: ClusterStatus;
}

/** Checks one cluster, one check at a time, and stores what has changed. */
export class Checker {
  #running: Promise<void> | undefined;

  constructor(private readonly context: ClusterContext) {}

  /** A routine check is dropped while another runs. */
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
    }
  }
}

async function check(request: CheckRequest, context: ClusterContext): Promise<void> {
  const { cluster, source, incidents, statuses, log } = context;
  const turn = await incidents.takeTurn(cluster, randomUUID());
  const [tracked, [before]] = await Promise.all([
    incidents.tracked(cluster),
    statuses.of([cluster]),
  ]);
  const seen = await settle(source, (snapshot) =>
    look(snapshot, { tracked, before, request }, context),
  );

  await store(seen, { tracked, turn, asked: request.asked }, context);
  await statuses.set(cluster, seen.status);
  for (const line of seen.status.blindSpots.filter((one) => !before?.blindSpots.includes(one))) {
    log.warn({ cluster }, line);
  }
}

function look(
  snapshot: Snapshot,
  {
    tracked,
    before,
    request,
  }: { tracked: Incident[]; before?: ClusterStatus; request: CheckRequest },
  context: ClusterContext,
): Seen {
  const { now, blindSpots } = snapshot;
  const causes = causesIn(
    snapshot,
    [...askedIn(tracked), ...(request.adopt ? [request.adopt] : [])],
    context,
  );
  const unreachable = blindSpots.get(UNREACHABLE);
  const unreachableSince = unreachable ? (before?.unreachableSince ?? now) : undefined;
  const patience = Math.max(
    context.rules.stuckAfterMs ?? UNREACHABLE_AFTER_MS,
    4 * context.settings.every,
  );
  if (unreachable && unreachableSince && now - unreachableSince >= patience) {
    causes.push(unreachableCause(context.cluster, unreachable, unreachableSince));
  }

  const matches = match(causes, tracked);
  const observations = new Map(
    tracked.map((one) => [one.id, observationOf(one, matches, snapshot)]),
  );
  const overdue = matches.unmatched.filter((cause) => cause.overdue);
  const room = Math.max(0, MOST_OPEN - tracked.filter(({ state }) => state === 'open').length);
  if (overdue.length > room) {
    snapshot.noteBlindSpot(
      'overflow',
      `Only ${MOST_OPEN} incidents are kept open at once. Run unstick diagnose for the rest.`,
    );
  }
  const fresh = overdue.slice(0, room).flatMap((cause) => {
    const sighting = contained(snapshot, cause.key, () => cause.sight());
    return sighting ? [{ sighting, askedAbout: cause.askedAbout }] : [];
  });

  const status = {
    checkedAt: now,
    seenAt: unreachable ? before?.seenAt : now,
    unreachableSince,
    waiting: causes.reduce((sum, { waiting }) => sum + waiting, 0),
    blindSpots: [...blindSpots.values()].slice(0, BLIND_SPOTS_KEPT).map((line) => tame(line, 400)),
  };
  return { observations, fresh, blindSpots, status };
}

function observationOf(
  incident: Incident,
  { matched, absorbed }: Matches<Cause>,
  snapshot: Snapshot,
): Observation {
  const cause = matched.get(incident.id);
  const into = absorbed.get(incident.id);
  if (!cause) return into ? { type: 'absorbed', into } : { type: 'absent' };
  const isTold = cause.overdue || cause.key === incident.finding.key;
  const sighting = isTold && contained(snapshot, cause.key, () => cause.sight(incident));
  return sighting ? { type: 'seen', sighting } : { type: 'moving' };
}

async function store(
  { observations, fresh, blindSpots, status }: Seen,
  { tracked, turn, asked }: { tracked: Incident[]; turn: Turn; asked?: boolean },
  { cluster, incidents, silences, settings, queues, log }: ClusterContext,
): Promise<void> {
  const now = status.checkedAt;
  const thisCheck: Check = { now, everyMs: settings.every, blindSpots, asked };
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
    const observation = observations.get(known.id) ?? { type: 'absent' };
    const change = (incident: Incident): void => {
      observe(incident, observation, thisCheck);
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
