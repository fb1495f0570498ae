/** The ways in which an incident closes, and how it comes back. */
import { formatDuration, MINUTE } from '../text/duration.ts';
import { type Incident, isFollowed, note } from './incident.ts';
import type { Check } from './lifecycle.ts';
import { creditFixes } from './outcomes.ts';

/** After this many returns an incident is flapping. */
const FLAPPING_AFTER = 2;
const FLAPPING_CLEAR_MS = 15 * MINUTE;

export function isFlapping({ reopenings }: Incident): boolean {
  return reopenings >= FLAPPING_AFTER;
}

/** Resolved takes two checks in a row, since a pod's replacement leaves a short gap. */
export function clear(incident: Incident, { now, everyMs }: Check): void {
  const since = incident.clearing?.since ?? now;
  incident.clearing = { since };
  if (now - since < (isFlapping(incident) ? FLAPPING_CLEAR_MS : everyMs / 2)) return;

  close(incident, 'resolved', now);
  incident.clearedAt = since;
  creditFixes(incident, since, now);
  const lasted = formatDuration(since - Date.parse(incident.finding.since));
  note(incident, now, 'resolved', `Resolved after ${lasted}.`, {
    quiet: incident.reopenings > FLAPPING_AFTER,
  });
}

export function merge(incident: Incident, into: string, now: number): void {
  close(incident, 'merged', now);
  incident.mergedInto = into;
  const text = `Still stuck, for the same cause as incident ${into}. Follow that card.`;
  note(incident, now, 'merged', text);
}

export function ignore(incident: Incident, now: number): void {
  close(incident, 'ignored', now);
  const text = 'No longer followed: it is annotated to be ignored, or its playbook is off.';
  note(incident, now, 'ignored', text);
}

export function abandon(incident: Incident, now: number): void {
  if (!isFollowed(incident)) return;
  incident.unwatchedAt = now;
  incident.approvals = [];
  delete incident.clearing;
  const text = `Cluster ${incident.cluster} is no longer watched, so this may still be stuck.`;
  note(incident, now, 'unwatched', text);
}

function close(incident: Incident, state: Incident['state'], now: number): void {
  Object.assign(incident, { state, closedAt: now, approvals: [] });
  delete incident.clearing;
}

export function reopen(incident: Incident, now: number): void {
  incident.state = 'open';
  incident.reopenedAt = now;
  incident.reopenings++;
  delete incident.closedAt;
  delete incident.clearedAt;
  delete incident.mergedInto;
  if (!isFlapping(incident)) {
    delete incident.acknowledged;
    delete incident.nagged;
  }
  const text = isFlapping(incident)
    ? `Stuck again. It is flapping, so it now stays open until it has been clear for ${formatDuration(FLAPPING_CLEAR_MS)}.`
    : 'Stuck again, for the same cause.';
  note(incident, now, 'reopened', text, { quiet: incident.reopenings > FLAPPING_AFTER });
}
