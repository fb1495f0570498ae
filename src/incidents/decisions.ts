/**
 * What an authorised person can decide about a remedy. Pure. Each returns why the decision cannot be
 * taken, or undefined when it was.
 */
import { canBeUndone, type Offer } from '../assessment/offers.ts';
import { reversed } from '../remedies/writes/registry.ts';
import { holdsSecret, tame } from '../text/untrusted.ts';
import { type Incident, madeWrites, note, type Run, type Signature } from './incident.ts';
import { canUndo, offerIn, standingOf, ticketFor } from './standing.ts';

const RUNS_KEPT = 30;
export const NOT_ON_OFFER = 'That fix is no longer on offer.';

/** The offer that a ticket is for, if it can still be decided on; otherwise why not. */
export function openOffer(incident: Incident, ticket: string, now: number): Offer | string {
  const offer = offerIn(incident, ticket);
  if (incident.state !== 'open') return 'This incident is closed.';
  if (!offer) return NOT_ON_OFFER;

  const standing = standingOf(incident, offer, now);
  if (standing.is === 'denied') return 'That fix was denied. Use "Offer again" on the card first.';
  if (standing.is === 'held-back') return `That fix is held back. ${standing.reason}`;
  if (standing.is === 'withdrawn') {
    return incident.hidden
      ? 'The cluster cannot be read just now.'
      : 'A fix is already under way, or the incident is clearing.';
  }
  return ticket === ticketFor(incident, offer)
    ? offer
    : 'The plan has changed since then. Read the card again.';
}

export function ownApproval(
  incident: Incident,
  offer: Offer,
  person: string,
  now: number,
): string | undefined {
  const standing = standingOf(incident, offer, now);
  const hasApproved =
    standing.is === 'open' && standing.approvals.some(({ by }) => by.id === person);
  return hasApproved ? 'You have already approved. A second person must approve too.' : undefined;
}

export function approve(
  incident: Incident,
  ticket: string,
  signature: Signature,
): string | undefined {
  const offer = openOffer(incident, ticket, signature.at);
  if (typeof offer === 'string') return offer;
  const standing = standingOf(incident, offer, signature.at);
  const { plan, hash, risk, title } = offer;
  if (standing.is !== 'open' || !plan || !hash) return NOT_ON_OFFER;
  const own = ownApproval(incident, offer, signature.by.id, signature.at);
  if (own) return own;

  const approvals = [...standing.approvals, { ...signature, hash }];
  const needsAnother = risk === 'high' && approvals.length < 2;
  const attested = plan.attest ? ` Confirmed: ${plan.attest}` : '';
  const text = `Approved: ${title}.${attested}${needsAnother ? ' A second approver is needed.' : ''}`;
  note(incident, signature.at, 'approved', text, { by: [signature.by.id], lines: offer.diff });
  incident.acknowledged ??= signature;
  incident.approvals = incident.approvals.filter((approval) => approval.hash !== hash);
  if (needsAnother) {
    incident.approvals.push(...approvals);
    return undefined;
  }

  endRound(incident, offer);
  const undoable = canBeUndone(plan, risk);
  enqueue(incident, { remedy: offer.id, title, risk, hash, approvals, undoable, writes: [] });
  return undefined;
}

export function deny(incident: Incident, ticket: string, signature: Signature): string | undefined {
  const offer = openOffer(incident, ticket, signature.at);
  if (typeof offer === 'string') return offer;
  endRound(incident, offer);
  incident.denials[offer.id] = signature;
  incident.approvals = incident.approvals.filter(({ hash }) => hash !== offer.hash);
  incident.acknowledged ??= signature;
  note(incident, signature.at, 'denied', `Denied: ${offer.title}.`, { by: [signature.by.id] });
  return undefined;
}

export function offerAgain(
  incident: Incident,
  ticket: string,
  { by, at }: Signature,
): string | undefined {
  const offer = offerIn(incident, ticket);
  if (!offer || !incident.denials[offer.id]) return 'That fix is not denied.';
  delete incident.denials[offer.id];
  note(incident, at, 'offered-again', `Offered again: ${offer.title}.`, { by: [by.id] });
  return undefined;
}

/** The next check plans with the value. The plan is then another, and needs its own approval. */
export function enterValue(
  incident: Incident,
  ticket: string,
  value: string,
  { by, at }: Signature,
): string | undefined {
  const offer = offerIn(incident, ticket);
  if (incident.state !== 'open' || !offer?.input) return NOT_ON_OFFER;
  if (holdsSecret(value)) return 'That looks like a secret, so it was not kept.';
  incident.inputs[offer.id] = value;
  note(incident, at, 'value-entered', `${offer.input.label}: ${tame(value, 120)}`, {
    by: [by.id],
    quiet: true,
  });
  return undefined;
}

export function undo(incident: Incident, runId: string, signature: Signature): string | undefined {
  const run = incident.runs.find(({ id }) => id === runId);
  if (!run || !canUndo(incident, run)) return 'That change cannot be undone now.';
  const writes = reversed(madeWrites(run)).map((write) => ({ write, state: 'planned' as const }));
  note(incident, signature.at, 'undo-asked', `Asked to undo: ${run.title}.`, {
    by: [signature.by.id],
  });
  const { remedy, title, risk, hash } = run;
  enqueue(incident, {
    remedy,
    title,
    risk,
    hash,
    approvals: [signature],
    undoes: run.id,
    undoable: false,
    writes,
  });
  return undefined;
}

function endRound(incident: Incident, { id }: Offer): void {
  incident.rounds[id] = (incident.rounds[id] ?? 0) + 1;
}

function enqueue(incident: Incident, run: Omit<Run, 'id' | 'state'>): void {
  const id = `${incident.id}-${incident.history.at(-1)?.number}`;
  incident.runs = [...incident.runs, { ...run, id, state: 'queued' as const }].slice(-RUNS_KEPT);
}
