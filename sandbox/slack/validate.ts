/** Slack's rules for messages and views. Each function returns the problems: none means valid. */
import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { type Block, type Control, controlsOf, messageBlocks, viewSchema } from './block-kit.ts';

/** Undocumented: Slack answers msg_blocks_too_long at about this much JSON. */
const MAX_MESSAGE_JSON = 13_000;
const MAX_VIEW_BYTES = 250_000;
/** chat.update refuses more, so a message that is to be edited must not start longer. */
export const MAX_UPDATE_TEXT = 4000;

export interface MessageContent {
  text?: string;
  blocks?: unknown;
}

export function validateMessage({ text, blocks = [] }: MessageContent): string[] {
  return [
    ...(isEmpty({ text, blocks }) ? ['a message needs text or blocks'] : []),
    ...((text?.length ?? 0) > MAX_UPDATE_TEXT
      ? [`text is over ${MAX_UPDATE_TEXT} characters`]
      : []),
    ...validateBlocks(blocks),
    ...sizeProblems(blocks),
  ];
}

export function isEmpty({ text, blocks }: MessageContent): boolean {
  return !text && !(Array.isArray(blocks) && blocks.length > 0);
}

export function validateBlocks(blocks: unknown): string[] {
  const parsed = messageBlocks.safeParse(blocks);
  return parsed.success ? crossBlockProblems(parsed.data) : describeIssues(parsed.error, 'blocks');
}

export function sizeProblems(blocks: unknown): string[] {
  const size = JSON.stringify(blocks).length;
  return size > MAX_MESSAGE_JSON ? [`blocks are ${size} characters, over ${MAX_MESSAGE_JSON}`] : [];
}

export function validateView(view: unknown): string[] {
  const parsed = viewSchema.safeParse(view);
  if (!parsed.success) return describeIssues(parsed.error, 'view');

  const { data } = parsed;
  const problems = crossBlockProblems(data.blocks);
  if (data.type === 'modal' && !data.submit && data.blocks.some(({ type }) => type === 'input')) {
    problems.push('a modal with an input block needs a submit button');
  }
  if (Buffer.byteLength(JSON.stringify(view)) > MAX_VIEW_BYTES) {
    problems.push(`the view is over ${MAX_VIEW_BYTES} bytes`);
  }
  return problems;
}

export function describeIssues(error: z.ZodError, root: string): string[] {
  return error.issues.map((issue) => `${[root, ...issue.path].join('/')}: ${issue.message}`);
}

function crossBlockProblems(blocks: Block[]): string[] {
  return [
    ...repeated('block_id', blocks, (block) => block.block_id),
    ...blocks.flatMap((block) => repeated('action_id', controlsOf(block), (c) => c.action_id)),
    ...blocks.flatMap(controlsOf).flatMap(optionProblems),
  ];
}

function optionProblems(control: Control): string[] {
  if (!('options' in control) || control.type === 'overflow') return [];
  const initial =
    control.type === 'checkboxes' ? control.initial_options : [control.initial_option];
  return (initial ?? [])
    .filter((chosen) => chosen && !control.options.some((o) => isDeepStrictEqual(o, chosen)))
    .map((chosen) => `initial option "${chosen?.value}" is not one of the options`);
}

function repeated<T>(name: string, items: T[], idOf: (item: T) => string | undefined): string[] {
  return items
    .map(idOf)
    .filter((id, index, ids) => id !== undefined && ids.indexOf(id) < index)
    .map((id) => `${name} "${id}" is used twice`);
}
