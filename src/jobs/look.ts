/** What a check makes of a snapshot. Nothing is stored here. */
import { UNREACHABLE } from '../cluster/blind-spots.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Steps } from '../cluster/turns.ts';
import type { ClusterStatus } from '../incidents/cluster-status.ts';
import type { AskedAbout, Incident, Sighting } from '../incidents/incident.ts';
import { type Check, type Observation, observe } from '../incidents/lifecycle.ts';
import { match, type Matches } from '../incidents/matching.ts';
import { contained, ignoredSubjects } from '../playbooks/examine.ts';
import { MINUTE } from '../text/duration.ts';
import { tame } from '../text/untrusted.ts';
import type { ClusterContext } from './context.ts';
import { askedIn, type Cause, causesIn } from './causes.ts';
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

export interface Known {
  tracked: Incident[];
  before?: ClusterStatus;
  request: CheckRequest;
}

export interface Seen {
  observations: Map<string, Observation>;
  fresh: { sighting: Sighting; askedAbout?: AskedAbout }[];
  blindSpots: Map<string, string>;
  status: ClusterStatus;
  /** When the first of what is waiting will be overdue. */
  nextDueAt: number;
}

export function* look(
  snapshot: Snapshot,
  { tracked, before, request }: Known,
  context: ClusterContext,
): Steps<Seen> {
  const { now, blindSpots } = snapshot;
  const found = yield* causesIn(
    snapshot,
    [...askedIn(tracked), ...(request.adopt ? [request.adopt] : [])],
    context,
  );
  const unreachable = blindSpots.get(UNREACHABLE);
  // Watches fail and recover one by one, and what the others show meanwhile is half a cluster.
  const causes = unreachable ? [] : found;
  const unreachableSince = unreachable ? (before?.unreachableSince ?? now) : undefined;
  const patience = Math.max(
    context.rules.stuckAfterMs ?? UNREACHABLE_AFTER_MS,
    4 * context.settings.every,
  );
  if (unreachable && unreachableSince && now - unreachableSince >= patience) {
    causes.push(unreachableCause(context.cluster, unreachable, unreachableSince));
  }

  const matches = match(causes, tracked);
  const observations = new Map<string, Observation>();
  for (const incident of tracked) {
    yield;
    observations.set(incident.id, observationOf(incident, matches, snapshot, context));
  }
  const overdue = matches.unmatched.filter((cause) => cause.overdue);
  const room = Math.max(0, MOST_OPEN - tracked.filter(({ state }) => state === 'open').length);
  if (overdue.length > room) {
    snapshot.noteBlindSpot(
      'overflow',
      `Only ${MOST_OPEN} incidents are kept open at once. Run unstick diagnose for the rest.`,
    );
  }
  const fresh: Seen['fresh'] = [];
  for (const cause of overdue.slice(0, room)) {
    yield;
    const sighting = contained(snapshot, cause.key, () => cause.sight());
    if (sighting) fresh.push({ sighting, askedAbout: cause.askedAbout });
  }

  const status = {
    checkedAt: now,
    seenAt: unreachable ? before?.seenAt : now,
    unreachableSince,
    waiting: causes.reduce((sum, { waiting }) => sum + waiting, 0),
    blindSpots: [...blindSpots.values()].slice(0, BLIND_SPOTS_KEPT).map((line) => tame(line, 400)),
  };
  const nextDueAt = causes
    .filter((cause) => !cause.overdue)
    .reduce((first, { dueAt }) => Math.min(first, dueAt), Infinity);
  return { observations, fresh, blindSpots: blindSpots.inDetail(), status, nextDueAt };
}

function observationOf(
  incident: Incident,
  { matched, absorbed }: Matches<Cause>,
  snapshot: Snapshot,
  { rules }: ClusterContext,
): Observation {
  const cause = matched.get(incident.id);
  const into = absorbed.get(incident.id);
  if (into) return { type: 'absorbed', into };
  if (!cause) {
    const ignored = snapshot.memo(ignoredSubjects);
    const { playbook } = incident.finding;
    const isLookedFor =
      playbook === UNREACHABLE ||
      rules.library.playbooks.some(({ id, enabled }) => id === playbook && enabled);
    return {
      type:
        !isLookedFor || incident.subjects.some((one) => ignored.has(one)) ? 'ignored' : 'absent',
    };
  }
  const isTold = cause.overdue || cause.key === incident.finding.key;
  const sighting = isTold && contained(snapshot, cause.key, () => cause.sight(incident));
  return sighting ? { type: 'seen', sighting } : { type: 'moving' };
}

export function checkOf({ status, blindSpots }: Seen, everyMs: number, asked?: boolean): Check {
  return { now: status.checkedAt, everyMs, blindSpots, asked };
}

/** Moves an incident on by what was seen. */
export function tell(incident: Incident, { observations }: Seen, check: Check): void {
  const observation = observations.get(incident.id) ?? { type: 'absent' };
  // That the cluster answers again is certain, whichever of its kinds cannot be read.
  const isCertain = incident.finding.key === UNREACHABLE && !check.blindSpots.has(UNREACHABLE);
  observe(incident, observation, isCertain ? { ...check, blindSpots: new Map() } : check);
}

/** Whether people would be told something new, which must not rest on a watch that has stalled. */
export function isNews(seen: Seen, tracked: readonly Incident[], everyMs: number): boolean {
  const gist = ({ state, clearing, finding }: Incident): string =>
    [state, !clearing, finding.key, ...finding.remedies.map(({ hash }) => hash)].join();
  const changes = (incident: Incident): boolean => {
    const after = structuredClone(incident);
    tell(after, seen, checkOf(seen, everyMs));
    return gist(after) !== gist(incident);
  };
  return seen.fresh.length > 0 || tracked.some(changes);
}
