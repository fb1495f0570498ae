/** Turns what an app sent into what Slack would store, or refuses it. */
import { z } from 'zod';
import { type Block, controlsOf, messageBlocks, viewSchema } from './block-kit.ts';
import { Refusal, refuse, refuseProblems } from './refusal.ts';
import type { Message, State, View } from './state.ts';
import {
  describeIssues,
  isEmpty,
  type MessageContent,
  sizeProblems,
  validateBlocks,
  validateView,
} from './validate.ts';

const TEXT_TRUNCATED_AT = 40_000;
const MAX_MODAL_STACK = 3;

/** A form-encoded request carries structured arguments as JSON text. */
export const jsonArgument = z.unknown().transform((value, context): unknown => {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    context.addIssue('must be valid JSON');
    return z.NEVER;
  }
});

export const flagArgument = z.union([z.boolean(), z.stringbool()]).optional();

export const contentArguments = z.object({
  text: z.string().optional(),
  blocks: jsonArgument.optional(),
  attachments: z.never('the local Slack does not support legacy attachments').optional(),
});

export function acceptArguments<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new Refusal('invalid_arguments', describeIssues(parsed.error, 'args'));
  return parsed.data;
}

export function acceptContent(
  state: State,
  content: MessageContent,
): Pick<Message, 'text' | 'blocks'> {
  const { text = '', blocks = [] } = content;
  refuseProblems('invalid_blocks', validateBlocks(blocks));
  refuseProblems('msg_blocks_too_long', sizeProblems(blocks));
  if (isEmpty(content)) refuse('no_text');
  return {
    text: text.slice(0, TEXT_TRUNCATED_AT),
    blocks: withIds(state, messageBlocks.parse(blocks)),
  };
}

export function acceptView(state: State, input: unknown, type: View['type'], id?: string): View {
  refuseProblems('invalid_arguments', validateView(input));
  const view = viewSchema.parse(input);
  if (view.type !== type) refuse('invalid_arguments', `view/type: must be ${type}`);
  return {
    callback_id: '',
    private_metadata: '',
    ...view,
    blocks: withIds(state, view.blocks),
    id: id ?? state.nextId('V'),
    hash: state.nextTs(),
  };
}

export function pushModal(state: State, user: string, input: unknown): View {
  const stack = state.modals(user);
  if (stack.length === 0) refuse('not_found', 'no modal is open');
  if (stack.length >= MAX_MODAL_STACK) refuse('push_limit_reached');
  const view = acceptView(state, input, 'modal');
  state.setModals(user, [...stack, view]);
  return view;
}

export function replaceView(state: State, user: string, old: View, input: unknown): View {
  const view = acceptView(state, input, old.type, old.id);
  const stack = state.modals(user).map((open) => (open.id === old.id ? view : open));
  if (view.type === 'home') state.setHome(user, view);
  else state.setModals(user, stack);
  return view;
}

/** Slack makes up the IDs that an app leaves out. */
function withIds(state: State, blocks: Block[]): Block[] {
  for (const block of blocks) {
    block.block_id ??= state.nextId('b');
    for (const control of controlsOf(block)) control.action_id ??= state.nextId('a');
  }
  return blocks;
}
