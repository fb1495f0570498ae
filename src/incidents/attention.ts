/** Who has an incident, and when to ask again. Pure: the time is passed in. */
import type { Route } from '../config/routes.ts';
import { formatDuration } from '../text/duration.ts';
import { type Incident, note, type Signature } from './incident.ts';
import type { Silence } from './silences.ts';

export function acknowledge(incident: Incident, signature: Signature): void {
  if (incident.state !== 'open' || incident.acknowledged) return;
  incident.acknowledged = signature;
  note(incident, signature.at, 'acknowledged', 'Acknowledged.', {
    by: [signature.by.id],
    quiet: true,
  });
}

export function snooze(incident: Incident, forMs: number, signature: Signature): void {
  if (incident.state !== 'open') return;
  incident.snoozed = { ...signature, until: signature.at + forMs };
  const text = `Snoozed for ${formatDuration(forMs)}.`;
  note(incident, signature.at, 'snoozed', text, { by: [signature.by.id], quiet: true });
}

export function applySilence(incident: Incident, silence: Silence | undefined, now: number): void {
  if (incident.state !== 'open') return;
  // Time under a silence does not count towards reminders.
  if (incident.silence && !silence) incident.reopenedAt = now;
  incident.silence = silence && { id: silence.id, by: silence.by, until: silence.until };
}

/** Ends a snooze that has run out, and reminds of a critical incident that nobody has taken. */
export function nag(incident: Incident, route: Route, now: number): void {
  const { state, silence, snoozed, clearing, acknowledged, nagged, finding } = incident;
  if (state !== 'open' || silence || clearing?.since !== undefined) return;
  if (snoozed) {
    if (now < snoozed.until) return;
    delete incident.snoozed;
    incident.reopenedAt = now;
    incident.nagged = 'reminded';
    return note(incident, now, 'woken', 'The snooze is over, and this is still stuck.');
  }
  if (acknowledged || finding.severity !== 'critical' || nagged === 'escalated') return;

  const waited = now - (incident.reopenedAt ?? incident.openedAt);
  const text = `Nobody has acknowledged this for ${formatDuration(waited)}.`;
  if (route.escalateTo.length > 0 && waited >= route.escalateAfter) incident.nagged = 'escalated';
  else if (!nagged && waited >= route.remindAfter) incident.nagged = 'reminded';
  else return;
  note(incident, now, incident.nagged, text);
}
