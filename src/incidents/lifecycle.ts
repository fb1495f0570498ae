/** How checks move an incident from open to resolved, and back. Pure: the time is passed in. */
import { randomBytes } from 'node:crypto';
import { formatDuration, HOUR, MINUTE } from '../text/duration.ts';
import { newBlindSpotOf } from './blind-spots.ts';
import { type Incident, note, type Sighting } from './incident.ts';
import { FORMAT } from './redis/database.ts';

/** A cause that returns within this time reopens its card and posts no new one. */
export const REOPEN_WINDOW_MS = HOUR;
/** After this many returns an incident is flapping. */
const FLAPPING_AFTER = 2;
const FLAPPING_CLEAR_MS = 15 * MINUTE;
/** An API server's restart is shorter than this many checks, and not worth a word. */
const HIDDEN_CHECKS = 4;
/** Counts and pod names change all the time, and Slack allows 50 edits a minute. */
const REFRESH_MS = 2 * MINUTE;
const SETTLING_CHECKS = 4;
const KEYS_KEPT = 10;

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
    if (observation.type === 'seen') reopen(incident, observation.sighting, check);
    return;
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
  else if (observation.type === 'seen') see(incident, observation.sighting, check);
  else if (observation.type === 'absorbed') merge(incident, observation.into, check.now);
  else if (observation.type === 'ignored') ignore(incident, check.now);
  else clear(incident, check);
  giveUpWatching(incident, check.now);
}

/** Straight after a fix, controllers pass through states that look like other causes. */
function isSettling({ runs }: Incident, { now, everyMs }: Check): boolean {
  return runs.some(
    (run) =>
      run.state === 'applying' ||
      (run.state === 'watching' && now - (run.appliedAt ?? 0) < SETTLING_CHECKS * everyMs),
  );
}

export function isFlapping({ reopenings }: Incident): boolean {
  return reopenings >= FLAPPING_AFTER;
}

function see(incident: Incident, sighting: Sighting, { now, blindSpots, asked }: Check): void {
  const { finding } = sighting;
  if (finding.key !== incident.finding.key) {
    const quiet = incident.keys.includes(finding.key);
    note(incident, now, 'cause-changed', `The cause has moved on. ${finding.why}`, { quiet });
    incident.keys = [...incident.keys.filter((key) => key !== finding.key), finding.key].slice(
      -KEYS_KEPT,
    );
  }
  delete incident.clearing;
  incident.seenDespite = [...blindSpots.keys()];

  const isDue = asked || now - incident.sightedAt >= REFRESH_MS;
  if (!isDue && essenceOf(sighting) === essenceOf(incident)) return;
  // Replaced pods are younger than the trouble.
  const since = [finding.since, incident.finding.since].sort()[0] ?? finding.since;
  Object.assign(incident, sighting, { finding: { ...finding, since }, sightedAt: now });

  const hashes = new Set(finding.remedies.map(({ hash }) => hash));
  incident.approvals = incident.approvals.filter(({ hash }) => hashes.has(hash));
  incident.previews = Object.fromEntries(
    Object.entries(incident.previews).filter(([hash]) => hashes.has(hash)),
  );
}

/** What must reach the card at once. */
function essenceOf({ finding: { key, severity, remedies }, subjects, facets }: Sighting): string {
  const offers = remedies.map(({ id, hash, input }) => [id, hash, input?.value]);
  return JSON.stringify([key, severity, offers, subjects, facets.namespaces]);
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

/** Resolved takes two checks in a row, since a pod's replacement leaves a short gap. */
function clear(incident: Incident, { now, everyMs }: Check): void {
  const since = incident.clearing?.since ?? now;
  incident.clearing = { since };
  if (now - since < (isFlapping(incident) ? FLAPPING_CLEAR_MS : everyMs / 2)) return;

  close(incident, 'resolved', now);
  for (const run of incident.runs.filter(({ state }) => state === 'watching')) {
    run.state = 'fixed';
    const took = formatDuration(since - (run.appliedAt ?? since));
    note(incident, now, 'fixed', `The incident cleared ${took} after the fix: ${run.title}.`, {
      quiet: true,
    });
  }
  const lasted = formatDuration(since - Date.parse(incident.finding.since));
  note(incident, now, 'resolved', `Resolved after ${lasted}.`, {
    quiet: incident.reopenings > FLAPPING_AFTER,
  });
}

function merge(incident: Incident, into: string, now: number): void {
  closeUnfixed(incident, 'merged', now);
  incident.mergedInto = into;
  note(
    incident,
    now,
    'merged',
    `Still stuck, for the same cause as incident ${into}. Follow that card.`,
  );
}

function ignore(incident: Incident, now: number): void {
  closeUnfixed(incident, 'ignored', now);
  note(
    incident,
    now,
    'ignored',
    'No longer followed: it is annotated to be ignored, or its playbook is off.',
  );
}

function closeUnfixed(incident: Incident, ending: Incident['state'], now: number): void {
  close(incident, ending, now);
  for (const run of incident.runs.filter(({ state }) => state === 'watching'))
    run.state = 'not-fixed';
}

function close(incident: Incident, state: Incident['state'], now: number): void {
  Object.assign(incident, { state, closedAt: now, approvals: [] });
  delete incident.clearing;
}

function reopen(incident: Incident, sighting: Sighting, check: Check): void {
  incident.state = 'open';
  incident.reopenedAt = check.now;
  incident.reopenings++;
  delete incident.closedAt;
  delete incident.mergedInto;
  if (!isFlapping(incident)) {
    delete incident.acknowledged;
    delete incident.nagged;
  }
  const text = isFlapping(incident)
    ? `Stuck again. It is flapping, so it now stays open until it has been clear for ${formatDuration(FLAPPING_CLEAR_MS)}.`
    : 'Stuck again, for the same cause.';
  note(incident, check.now, 'reopened', text, { quiet: incident.reopenings > FLAPPING_AFTER });
  see(incident, sighting, { ...check, asked: true });
}

const DEFAULT_CLEARS_WITHIN_MS = 10 * MINUTE;

/** Applied is not fixed. */
function giveUpWatching(incident: Incident, now: number): void {
  if (incident.clearing?.since !== undefined) return;
  for (const run of incident.runs) {
    const { state, appliedAt = now, clearsWithinMs = DEFAULT_CLEARS_WITHIN_MS } = run;
    if (state !== 'watching' || now - appliedAt < clearsWithinMs) continue;
    run.state = 'not-fixed';
    note(
      incident,
      now,
      'not-fixed',
      `Still stuck ${formatDuration(now - appliedAt)} after the fix: ${run.title}.`,
    );
  }
}
