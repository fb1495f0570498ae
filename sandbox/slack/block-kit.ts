/** The part of Block Kit that the local Slack knows. Like Slack, it refuses unknown properties. */
import { z } from 'zod';

const filled = (max: number) => z.string().min(1).max(max);
const id = filled(255).optional();
const flag = z.boolean().optional();

const plain = (max: number) =>
  z.strictObject({ type: z.literal('plain_text'), text: filled(max), emoji: flag });
const mrkdwn = (max: number) =>
  z.strictObject({ type: z.literal('mrkdwn'), text: filled(max), verbatim: flag });
const text = (max: number) => z.discriminatedUnion('type', [plain(max), mrkdwn(max)]);

const style = z.enum(['primary', 'danger']).optional();
const confirm = z
  .strictObject({ title: plain(100), text: text(300), confirm: plain(30), deny: plain(30), style })
  .partial({ title: true, confirm: true, deny: true })
  .optional();

const option = z.strictObject({
  text: plain(75),
  value: filled(150),
  description: plain(75).optional(),
});
const richOption = option.extend({ text: text(75), description: text(75).optional() });
const control = { action_id: id, confirm };

const button = z.strictObject({
  type: z.literal('button'),
  ...control,
  text: plain(75),
  value: filled(2000).optional(),
  url: z.url().max(3000).optional(),
  style,
  accessibility_label: filled(75).optional(),
});
const staticSelect = z.strictObject({
  type: z.literal('static_select'),
  ...control,
  placeholder: plain(150).optional(),
  options: z.array(option).min(1).max(100),
  initial_option: option.optional(),
  focus_on_load: flag,
});
const overflow = z.strictObject({
  type: z.literal('overflow'),
  ...control,
  options: z
    .array(option.extend({ url: z.url().max(3000).optional() }))
    .min(1)
    .max(5),
});
const checkboxes = z.strictObject({
  type: z.literal('checkboxes'),
  ...control,
  options: z.array(richOption).min(1).max(10),
  initial_options: z.array(richOption).min(1).optional(),
  focus_on_load: flag,
});
const radioButtons = staticSelect.omit({ placeholder: true }).extend({
  type: z.literal('radio_buttons'),
  options: z.array(richOption).min(1).max(10),
  initial_option: richOption.optional(),
});
const textInput = z.strictObject({
  type: z.literal('plain_text_input'),
  action_id: id,
  placeholder: plain(150).optional(),
  initial_value: z.string().max(3000).optional(),
  multiline: flag,
  min_length: z.int().min(0).max(3000).optional(),
  max_length: z.int().min(1).max(3000).optional(),
  focus_on_load: flag,
});

const action = z.discriminatedUnion('type', [button, staticSelect, overflow]);
const field = z.discriminatedUnion('type', [textInput, checkboxes, radioButtons, staticSelect]);

const block = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('divider'), block_id: id }),
  z.strictObject({ type: z.literal('header'), block_id: id, text: plain(150) }),
  z
    .strictObject({
      type: z.literal('section'),
      block_id: id,
      text: text(3000).optional(),
      fields: z.array(text(2000)).min(1).max(10).optional(),
      accessory: action.optional(),
      expand: flag,
    })
    .refine((section) => section.text ?? section.fields, 'a section needs text or fields'),
  z.strictObject({
    type: z.literal('context'),
    block_id: id,
    elements: z.array(text(3000)).min(1).max(10),
  }),
  z.strictObject({
    type: z.literal('actions'),
    block_id: id,
    elements: z.array(action).min(1).max(25),
  }),
  z.strictObject({
    type: z.literal('input'),
    block_id: id,
    label: plain(2000),
    element: field,
    hint: plain(2000).optional(),
    optional: flag,
    dispatch_action: flag,
  }),
]);

export const messageBlocks = z.array(block).max(50);

const surface = {
  blocks: z.array(block).max(100),
  callback_id: z.string().max(255).optional(),
  private_metadata: z.string().max(3000).optional(),
  external_id: id,
};

export const viewSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('home'), ...surface }),
  z.strictObject({
    type: z.literal('modal'),
    ...surface,
    title: plain(24),
    submit: plain(24).optional(),
    close: plain(24).optional(),
    clear_on_close: flag,
    notify_on_close: flag,
  }),
]);

export type Block = z.infer<typeof block>;
export type InputBlock = Extract<Block, { type: 'input' }>;
export type Action = z.infer<typeof action>;
export type Control = Action | z.infer<typeof field>;
export type Option = z.infer<typeof richOption>;
export type ViewContent = z.infer<typeof viewSchema>;

export function controlsOf(owner: Block): Control[] {
  if (owner.type === 'actions') return owner.elements;
  if (owner.type === 'input') return [owner.element];
  return owner.type === 'section' && owner.accessory ? [owner.accessory] : [];
}
