import type { Facets, Route, Routes } from '../config/routes.ts';
import type { Offer, Past } from '../assessment/offers.ts';
import { MINUTE } from '../text/duration.ts';
import {
  type Approval,
  type Incident,
  isActive,
  isFollowed,
  madeWrites,
  type Run,
  type Signature,
} from './incident.ts';

export const APPROVAL_LIFE_MS = 30 * MINUTE;

/** Where an offer stands now, given what people and the runner have done. */
export type Standing =
  | { is: 'open'; approvals: Approval[]; rehearsed: boolean }
  | { is: 'held-back'; reason: string }
  | { is: 'denied'; denial: Signature }
  /** A fix is under way, or the incident is closing. */
  | { is: 'withdrawn' };

export function standingOf(incident: Incident, offer: Offer, now: number): Standing {
  const { clearing, hidden, runs, denials, previews } = incident;
  const isBusy = (run: Run): boolean =>
    isActive(run) || (run.state === 'watching' && run.remedy === offer.id);
  if (!isFollowed(incident) || clearing || hidden?.told || runs.some(isBusy))
    return { is: 'withdrawn' };

  const denial = denials[offer.id];
  if (denial) return { is: 'denied', denial };
  const preview = previews[offer.hash ?? ''];
  const reason = offer.refused ?? (preview?.problem && `The dry run failed: ${preview.problem}`);
  if (reason) return { is: 'held-back', reason };

  const approvals = incident.approvals.filter(
    ({ hash, at }) => hash === offer.hash && now - at < APPROVAL_LIFE_MS,
  );
  return { is: 'open', approvals, rehearsed: preview !== undefined };
}

/**
 * What a button holds: which plan, and which time of offering it. A click that arrives twice finds
 * the round over, even if the same plan is on offer again.
 */
export function ticketFor(incident: Incident, offer: Offer): string {
  return [incident.id, offer.id, offer.hash ?? '', incident.rounds[offer.id] ?? 0].join(':');
}

export function incidentIn(ticket: string): string {
  return ticket.split(':')[0] ?? '';
}

/** The remedy that a ticket is for, as it is offered now, which may be with another plan. */
export function offerIn(incident: Incident, ticket: string): Offer | undefined {
  return incident.finding.remedies.find(({ id }) => id === ticket.split(':')[1]);
}

export function canUndo(incident: Incident, run: Run): boolean {
  return run.undoable && madeWrites(run).length > 0 && !incident.runs.some(isActive);
}

export function pastOf({ inputs, runs }: Incident): Past {
  const counts: Record<string, number> = {};
  for (const run of runs.filter((one) => !one.undoes && madeWrites(one).length > 0)) {
    counts[run.remedy] = (counts[run.remedy] ?? 0) + 1;
  }
  return { inputs, runs: counts };
}

/** A namespace, or a label from within one, gives no say over nodes or pools. */
export function routeDeciding(
  facets: Facets,
  writes: readonly { target: { namespace?: string } }[],
  routes: Routes,
): Route {
  const touched = writes.flatMap(({ target }) => target.namespace ?? []);
  return routes.for(
    touched.length < writes.length
      ? { ...facets, namespaces: [], labels: facets.clusterLabels ?? {} }
      : { ...facets, namespaces: [...facets.namespaces, ...touched] },
  );
}
