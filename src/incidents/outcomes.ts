/** Applied is not fixed: what later checks say about a fix. */
import { formatDuration, MINUTE } from '../text/duration.ts';
import { type Incident, note, type Run } from './incident.ts';
import type { Check } from './lifecycle.ts';

const SETTLING_CHECKS = 4;
const DEFAULT_CLEARS_WITHIN_MS = 10 * MINUTE;

/** Straight after a fix, controllers pass through states that look like other causes. */
export function isSettling({ runs }: Incident, { now, everyMs }: Check): boolean {
  return runs.some(
    (run) =>
      run.state === 'applying' ||
      (run.state === 'watching' && now - (run.appliedAt ?? 0) < SETTLING_CHECKS * everyMs),
  );
}

export function creditFixes(incident: Incident, clearedAt: number, now: number): void {
  for (const run of watched(incident)) {
    run.state = 'fixed';
    const took = formatDuration(clearedAt - (run.appliedAt ?? clearedAt));
    const text = `The incident cleared ${took} after the fix: ${run.title}.`;
    note(incident, now, 'fixed', text, { quiet: true });
  }
}

/** Ends the watch on each fix whose time has run out, or whose incident has closed while stuck. */
export function giveUpWatching(incident: Incident, now: number): void {
  if (incident.clearing?.since !== undefined) return;
  const isOpen = incident.state === 'open';
  for (const run of watched(incident)) {
    const { appliedAt = now, clearsWithinMs = DEFAULT_CLEARS_WITHIN_MS } = run;
    if (isOpen && now - appliedAt < clearsWithinMs) continue;
    run.state = 'not-fixed';
    const text = `Still stuck ${formatDuration(now - appliedAt)} after the fix: ${run.title}.`;
    note(incident, now, 'not-fixed', text, { quiet: !isOpen });
  }
}

function watched({ runs }: Incident): Run[] {
  return runs.filter(({ state }) => state === 'watching');
}
