import type { Routes } from '../../config/routes.ts';
import { approverIds, type Incident, type Run, type Signature } from '../../incidents/incident.ts';
import {
  APPROVAL_LIFE_MS,
  canUndo,
  routeDeciding,
  type Standing,
  standingOf,
  ticketFor,
} from '../../incidents/standing.ts';
import { canBeUndone, type Offer } from '../../assessment/offers.ts';
import type { Plan } from '../../remedies/remedy.ts';
import { RESTORE_ANNOTATION } from '../../remedies/temporary.ts';
import { formatDuration } from '../../text/duration.ts';
import { actions, type Block, button, label, section, small } from './blocks.ts';
import { at, code, fenced, mention, mentions, plain, whomToAsk } from './text.ts';

const RUNS_SHOWN = 3;
const DIFF_ON_CARD = 700;

/** One click approves only what the card can show whole. */
export function needsDialog({ risk, input, diff }: Offer): boolean {
  return risk !== 'low' || input !== undefined || fenced(diff).length > DIFF_ON_CARD;
}

export function wayBack(plan: Plan, { risk }: Offer): string {
  if (plan.temporary) {
    const { forMs } = plan.temporary;
    const when = `when no longer needed${forMs ? `, or after ${formatDuration(forMs)}` : ''}`;
    return plan.irreversible
      ? `Taken back ${when}, but what it causes cannot be undone.`
      : `Restores itself ${when}.`;
  }
  return canBeUndone(plan, risk) ? 'Can be undone.' : 'Cannot be undone.';
}

/** One part for each remedy: those that can be approved, then those that cannot. */
export function offerParts(incident: Incident, now: number, routes?: Routes): Block[][] {
  const offers = incident.finding.remedies.map((offer) => ({
    offer,
    standing: standingOf(incident, offer, now),
  }));
  return offers
    .sort((a, b) => Number(b.standing.is === 'open') - Number(a.standing.is === 'open'))
    .map(({ offer, standing }, index) => {
      const route = routes && routeDeciding(incident.facets, offer.plan?.writes ?? [], routes);
      const ticket = ticketFor(incident, offer);
      return offerPart(offer, standing, {
        ticket,
        isAlternative: index > 0,
        approvers: route?.approvers ?? [],
      });
    });
}

function awaitingSecond({ by, at: approvedAt }: Signature, approvers: readonly string[]): string {
  const others = approvers.filter((id) => id !== by.id);
  return `🔑 Approved by ${mention(by.id)}. A second person must approve by ${at(approvedAt + APPROVAL_LIFE_MS)}.${whomToAsk(others)}`;
}

function offerPart(
  offer: Offer,
  standing: Standing,
  {
    ticket,
    isAlternative,
    approvers,
  }: { ticket: string; isAlternative: boolean; approvers: readonly string[] },
): Block[] {
  const title = plain(offer.title, 250);
  switch (standing.is) {
    case 'withdrawn':
      return [];
    case 'denied':
      return [
        ...small(`🚫 Denied by ${mention(standing.denial.by.id)}: ${title}.`),
        ...actions(button('offer-again', 'Offer again', ticket)),
      ];
    case 'held-back':
      return [
        ...small(`⛔ Held back: ${title}. ${plain(standing.reason, 350)}`),
        ...actions(offer.input && button('enter-value', 'Enter a value…', ticket)),
      ];
    case 'open': {
      const { plan, risk, diff } = offer;
      const [first] = standing.approvals;
      const inDialog = needsDialog(offer);
      const assurance = [standing.rehearsed && 'Dry run passed.', plan && wayBack(plan, offer)];
      return [
        ...section(
          `*${isAlternative ? 'Or' : 'Fix'} (${risk} risk):* ${title}.`,
          // A dialog tells the effect before anything is approved, so the card need not.
          !inDialog && plain(plan?.effect ?? ''),
          !(inDialog && isAlternative) && `_${assurance.filter(Boolean).join(' ')}_`,
          !inDialog && fenced(diff),
          first && awaitingSecond(first, approvers),
        ),
        ...actions(
          button('approve', inDialog ? 'Approve…' : 'Approve', ticket, {
            style: risk === 'high' ? 'danger' : 'primary',
          }),
          button('deny', 'Deny', ticket),
        ),
      ];
    }
  }
}

export function runParts(incident: Incident): Block[][] {
  const { runs } = incident;
  // A finished Undo shows as the state of the run that it took back.
  const shown = runs.filter(({ undoes, state }) => !(undoes && state === 'undone'));
  return shown
    .filter((run, index) => index >= shown.length - RUNS_SHOWN || run.temporary)
    .map((run) => [
      ...section(runLine(run), temporaryLine(run)),
      ...actions(canUndo(incident, run) && undoButton(incident, run)),
    ]);
}

/** The temporary changes in a cluster that no worker has. */
export function leftBehind({ runs }: Incident): Block[][] {
  return runs
    .filter(({ temporary }) => temporary)
    .map(({ title }) =>
      section(
        `⚠️ *Not restored:* ${plain(title, 250)}. The object's ${code(RESTORE_ANNOTATION)} annotation has the old values.`,
      ),
    );
}

function runLine(run: Run): string {
  const title = `${run.undoes ? 'undo of ' : ''}${plain(run.title, 250)}.`;
  const by = `${run.undoes ? 'Asked' : 'Approved'} by ${mentions(approverIds(run), ' and ')}.`;
  const detail = plain(run.detail ?? '', 500);
  return {
    queued: `⏳ *Starting:* ${title} ${by}`,
    applying: `⏳ *Applying:* ${title} ${by}`,
    watching: `👀 *Applied:* ${title} ${by} Watching whether it clears.`,
    fixed: `🔧 *Fixed:* ${title} ${by}`,
    'not-fixed': `⚠️ *Applied, but it did not clear:* ${title} ${by}`,
    undone: `↩️ *Undone:* ${title}`,
    refused: `⛔ *Refused:* ${title} ${detail}`,
    failed: `❗ *Stopped part way:* ${title} ${detail}`,
  }[run.state];
}

function temporaryLine({ temporary, restored }: Run): string | undefined {
  if (restored) return '↩️ The temporary change has ended.';
  if (!temporary) return undefined;
  return `⏱️ Temporary: restores itself when no longer needed${temporary.deadline ? `, ${at(temporary.deadline)} at the latest` : ''}.`;
}

function undoButton({ id }: Incident, run: Run): ReturnType<typeof button> {
  const confirm = {
    title: label('Undo this change?'),
    text: label(
      'The old values are put back, unless someone has edited them since. The incident may return.',
      300,
    ),
    confirm: label('Undo'),
    deny: label('Keep it'),
  };
  return button('undo', 'Undo', `${id}:${run.id}`, { confirm });
}
