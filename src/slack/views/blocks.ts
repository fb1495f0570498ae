import type { Button, KnownBlock, ModalView, PlainTextElement, StaticSelect } from '@slack/types';
import { clip } from '../../text/phrases.ts';

export type Block = KnownBlock;

export interface Message {
  /** What a notification shows. */
  text: string;
  blocks: Block[];
}

export type ActionId =
  | 'approve'
  | 'deny'
  | 'offer-again'
  | 'enter-value'
  | 'undo'
  | 'acknowledge'
  | 'snooze'
  | 'check'
  | 'details'
  | 'adopt'
  | 'previous-page'
  | 'next-page';

export const TEXT_LIMIT = 3000;
/** Slack rejects a message somewhere above 11,000 characters, and does not say where. */
const MESSAGE_BUDGET = 9500;
const MOST_BLOCKS = 45;

export function label(text: string, limit = 75): PlainTextElement {
  return { type: 'plain_text', text: clip(text, limit), emoji: false };
}

/** Lines that are empty or do not fit are left out whole, so that markup is never cut. */
function markup(lines: (string | false | undefined)[]): {
  type: 'mrkdwn';
  text: string;
  verbatim: true;
} {
  let text = '';
  for (const line of lines) {
    if (line && text.length + line.length < TEXT_LIMIT) text += `${line}\n`;
  }
  return { type: 'mrkdwn', text: text.trimEnd(), verbatim: true };
}

/** These return a list, which is empty when there is nothing to show: Slack rejects empty blocks. */
export function section(...lines: (string | false | undefined)[]): Block[] {
  const text = markup(lines);
  // Without `expand`, Slack folds a long section behind "See more".
  return text.text ? [{ type: 'section', text, expand: true }] : [];
}

export function small(...lines: (string | false | undefined)[]): Block[] {
  const text = markup(lines);
  return text.text ? [{ type: 'context', elements: [text] }] : [];
}

export function actions(...controls: (Button | StaticSelect | false | undefined)[]): Block[] {
  const elements = controls.filter((control) => !!control);
  return elements.length > 0 ? [{ type: 'actions', elements }] : [];
}

export function heading(text: string): Block[] {
  return [{ type: 'header', text: label(text, 150) }];
}

export function button(
  id: ActionId,
  text: string,
  value: string,
  more: Partial<Button> = {},
): Button {
  return { type: 'button', action_id: id, text: label(text), value, ...more };
}

/** As many of `parts` as fit in one message beside `reserved`. A part is kept or dropped whole. */
export function fitting(parts: readonly Block[][], reserved: readonly Block[] = []): Block[] {
  const kept: Block[] = [];
  for (const part of parts) {
    const all = [...reserved, ...kept, ...part];
    if (all.length <= MOST_BLOCKS && JSON.stringify(all).length <= MESSAGE_BUDGET)
      kept.push(...part);
  }
  return kept;
}

/** Lines in their order, with as many in each group as fit. */
export function grouped(lines: readonly string[], fits: (group: string[]) => boolean): string[][] {
  const groups: string[][] = [];
  for (const line of lines) {
    const last = groups.at(-1);
    if (last && fits([...last, line])) last.push(line);
    else groups.push([line]);
  }
  return groups;
}

export function modal(title: string, blocks: Block[], more: Partial<ModalView> = {}): ModalView {
  return { type: 'modal', title: label(title, 24), close: label('Close'), blocks, ...more };
}
