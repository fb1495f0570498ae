/** Keeps an open incident in step with what checks see, without an edit in Slack for each. */
import { MINUTE } from '../text/duration.ts';
import { type Incident, note, type Sighting } from './incident.ts';
import type { Check } from './lifecycle.ts';

/** Counts and pod names change all the time, and Slack allows 50 edits a minute. */
const REFRESH_MS = 2 * MINUTE;
const KEYS_KEPT = 10;

export function refresh(
  incident: Incident,
  sighting: Sighting,
  { now, blindSpots, asked }: Check,
): void {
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
