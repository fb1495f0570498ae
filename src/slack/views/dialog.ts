import type { InputBlock, ModalView } from '@slack/types';
import type { Incident } from '../../incidents/incident.ts';
import { ticketFor } from '../../incidents/standing.ts';
import type { Offer } from '../../assessment/offers.ts';
import { type Input, INPUT_LIMIT, type Plan } from '../../remedies/remedy.ts';
import { DIFF_LIMIT } from '../../remedies/writes/registry.ts';
import { clip } from '../../text/phrases.ts';
import {
  type Block,
  fitting,
  grouped,
  label,
  modal,
  section,
  small,
  TEXT_LIMIT,
} from './blocks.ts';
import { headline } from './card.ts';
import { evidence, warningsOf } from './finding.ts';
import { wayBack } from './fixes.ts';
import { fenced, plain } from './text.ts';

export const APPROVAL_DIALOG = 'approval';
/** Shows no plan, and so can approve none. */
export const VALUE_DIALOG = 'value';
/** The ids of the dialog's inputs. Each block holds one element of the same id. */
export const FIELDS = { value: 'value', name: 'name', attest: 'attest' } as const;

/** Fits a block even if each character is escaped as five. */
const DIFF_PIECE = /.{1,560}/gu;
const LABEL_LIMIT = 2000;
const GENERAL_ATTESTATION = 'I have checked that this is safe.';

/** What a high-risk approver types, to show that they know which object they are about to change. */
export function nameToType({ confirmName, writes }: Plan): string {
  return confirmName ?? writes[0]?.target.name ?? '';
}

/** Shows a plan for approval. For a remedy that lacks a usable value, it asks only for that. */
export function approvalDialog(incident: Incident, offer: Offer, heldBack?: string): ModalView {
  const { plan, risk, title, input } = offer;
  const approvable = plan && !heldBack ? plan : undefined;
  const blocks = [
    ...small(headline(incident)),
    ...section(
      `*${plain(title, 300)}*`,
      heldBack && `⛔ ${plain(heldBack)}`,
      approvable && plain(approvable.effect, 1200),
    ),
    ...(approvable ? planBlocks(incident, offer, approvable) : []),
    ...(input ? [valueField(input)] : []),
    ...(approvable && risk === 'high' ? highRiskFields(approvable) : []),
  ];
  return modal(approvable ? `Approve: ${risk} risk` : 'Enter a value', blocks, {
    callback_id: approvable ? APPROVAL_DIALOG : VALUE_DIALOG,
    private_metadata: ticketFor(incident, offer),
    submit: label(approvable ? 'Approve' : 'Show the plan'),
    close: label('Cancel'),
  });
}

/** A long diff takes several blocks, since an approver must see all of it. */
function diffBlocks(diff: readonly string[]): Block[] {
  const pieces = clip(diff.join('\n'), DIFF_LIMIT).match(DIFF_PIECE) ?? [];
  const chunks = grouped(pieces, (lines) => fenced(lines, Infinity).length < TEXT_LIMIT);
  return chunks.flatMap((lines) => section(fenced(lines, Infinity)));
}

function planBlocks(incident: Incident, offer: Offer, plan: Plan): Block[] {
  return [
    ...diffBlocks(offer.diff),
    ...small(`${wayBack(plan, offer)} Every guard runs again just before the write.`),
    ...warningsOf(incident.finding),
  ];
}

function field(
  id: string,
  text: string,
  element: InputBlock['element'],
  hint?: string,
): InputBlock {
  return {
    type: 'input',
    block_id: id,
    label: label(text, LABEL_LIMIT),
    element: { ...element, action_id: id },
    hint: hint ? label(hint, 300) : undefined,
  };
}

function valueField({ label: text, value, multiline }: Input): InputBlock {
  const element = {
    type: 'plain_text_input' as const,
    initial_value: value.slice(0, INPUT_LIMIT) || undefined,
    multiline,
    max_length: INPUT_LIMIT,
  };
  return field(
    FIELDS.value,
    text,
    element,
    'If you change this, you see the new plan before anything is approved.',
  );
}

function highRiskFields(plan: Plan): Block[] {
  const options = [{ text: label('I confirm this'), value: 'confirmed' }];
  return [
    ...small('Two different people must approve a high-risk fix.'),
    field(FIELDS.name, `Type the name ${nameToType(plan)}`, { type: 'plain_text_input' }),
    field(FIELDS.attest, plan.attest ?? GENERAL_ATTESTATION, { type: 'checkboxes', options }),
  ];
}

export function noticeDialog(text: string): ModalView {
  return modal('Unstick', section(plain(text)));
}

export function detailsDialog(incident: Incident): ModalView {
  return modal(
    'Steps and evidence',
    fitting([
      section(`*${headline(incident)}*`),
      ...evidence(incident.finding, incident.stuckCount),
    ]),
  );
}
