/** Opens an incident, and decides what each later check means for it. Pure: the time is passed in. */
import { randomBytes } from 'node:crypto';
import { HOUR } from '../text/duration.ts';
import { newBlindSpotOf } from './blind-spots.ts';
import { clear, ignore, merge, reopen } from './closing.ts';
import { type Incident, note, type Sighting } from './incident.ts';
import { giveUpWatching, isSettling } from './outcomes.ts';
import { FORMAT } from './redis/database.ts';
import { refresh } from './refresh.ts';

/** A cause that returns within this time reopens its card and posts no new one. */
export const REOPEN_WINDOW_MS = HOUR;
/** An API server's restart is shorter than this many checks, and not worth a word. */
const HIDDEN_CHECKS = 4;

export interface Check {
  now: number;
  everyMs: number;
  /** By what cannot be seen, the line that says so. */
  blindSpots: ReadonlyMap<string, string>;
  /** A person asked for it, so even small changes are shown at once. */
  asked?: boolean;
}

/** What one check has to say about one incident. */
export type Observation =
  | { type: 'seen'; sighting: Sighting }
  /** Its objects now wait for something else, and not yet for too long. */
  | { type: 'moving' }
  | { type: 'absorbed'; into: string }
  /** Its objects still wait, but have been annotated to be left alone. */
  | { type: 'ignored' }
  | { type: 'absent' };

export function openIncident(sighting: Sighting, { now, blindSpots }: Check): Incident {
  const incident: Incident = {
    ...sighting,
    format: FORMAT,
    id: randomBytes(5).toString('hex'),
    version: 0,
    cluster: sighting.facets.cluster,
    state: 'open',
    keys: [sighting.finding.key],
    openedAt: now,
    openedAs: sighting.finding.title,
    sightedAt: now,
    reopenings: 0,
    seenDespite: [...blindSpots.keys()],
    previews: {},
    inputs: {},
    denials: {},
    rounds: {},
    approvals: [],
    runs: [],
    history: [],
  };
  note(incident, now, 'opened', `${sighting.finding.title}. ${sighting.finding.why}`, {
    quiet: true,
  });
  return incident;
}

export function observe(incident: Incident, observation: Observation, check: Check): void {
  if (incident.state !== 'open') {
    if (observation.type !== 'seen') return;
    reopen(incident, check.now);
    return refresh(incident, observation.sighting, { ...check, asked: true });
  }

  if (incident.unwatchedAt !== undefined) {
    delete incident.unwatchedAt;
    note(incident, check.now, 'sighted', 'The cluster is watched again.');
  }

  const sameCause =
    observation.type === 'seen' && observation.sighting.finding.key === incident.finding.key;
  const newBlindSpot = newBlindSpotOf(incident, check.blindSpots);
  // Under a new blind spot, neither an absence nor a different cause can be believed.
  if (newBlindSpot && (observation.type !== 'seen' || (!sameCause && !incident.hidden?.told))) {
    return hide(incident, newBlindSpot, check);
  }
  if (incident.hidden?.told) note(incident, check.now, 'sighted', 'The cluster can be read again.');
  delete incident.hidden;

  const isPassing = observation.type === 'seen' && !sameCause && isSettling(incident, check);
  if (observation.type === 'moving' || isPassing) incident.clearing = {};
  else if (observation.type === 'seen') refresh(incident, observation.sighting, check);
  else if (observation.type === 'absorbed') merge(incident, observation.into, check.now);
  else if (observation.type === 'ignored') ignore(incident, check.now);
  else clear(incident, check);
  giveUpWatching(incident, check.now);
}

function hide(incident: Incident, reason: string, { now, everyMs }: Check): void {
  if (incident.clearing) incident.clearing = {};
  const hidden = (incident.hidden ??= { since: now, reason });
  if (hidden.told || now - hidden.since < HIDDEN_CHECKS * everyMs) return;
  hidden.told = true;
  note(incident, now, 'blind', `I cannot see whether this is still stuck. ${reason}`, {
    quiet: true,
  });
}
