import { drawControl, drawSelect } from './controls.js';
import { el } from './dom.js';
import { act } from './session.js';
import { drawText } from './text.js';

const paragraph = (text) => text && el('div.text', {}, drawText(text));

const BLOCKS = {
  header: ({ text }) => el('h2', {}, drawText(text)),
  divider: () => el('hr'),
  context: ({ elements }) => el('div.context', {}, elements.map(paragraph)),
  actions: ({ elements }, control) => el('div.actions', {}, elements.map(control)),
  section: ({ text, fields, accessory }, control) =>
    el(
      'div.section',
      {},
      el('div.body', {}, paragraph(text), fields && el('div.fields', {}, fields.map(paragraph))),
      accessory && control(accessory),
    ),
  input: drawInput,
};

/** `surface` is the ts of the message, or the ID of the view, that holds the blocks. */
export function drawBlocks(blocks, surface) {
  const drawn = blocks.map((block) =>
    BLOCKS[block.type](block, (control) =>
      drawControl(control, (option) =>
        act('press', { surface, blockId: block.block_id, actionId: control.action_id, option }),
      ),
    ),
  );
  return el('div.blocks', {}, drawn);
}

function drawInput({ block_id: name, label, element, hint, optional }) {
  return el(
    'fieldset',
    { name },
    el('legend', {}, drawText(label), optional && el('small', {}, ' (optional)')),
    drawField(element, { name, ariaLabel: label.text }),
    hint && el('small', {}, drawText(hint)),
    el('p.error', { role: 'alert' }),
  );
}

function drawField(element, identity) {
  if (element.type === 'static_select') return Object.assign(drawSelect(element), identity);
  if (element.type === 'plain_text_input') {
    return el(element.multiline ? 'textarea' : 'input', {
      ...identity,
      value: element.initial_value ?? '',
      placeholder: element.placeholder?.text ?? '',
      autocomplete: 'off',
    });
  }
  const type = element.type === 'checkboxes' ? 'checkbox' : 'radio';
  const initial = element.initial_options ?? [element.initial_option];
  return element.options.map(({ text, value, description }) => {
    const checked = initial.some((option) => option?.value === value);
    return el(
      'label.choice',
      {},
      el('input', { type, name: identity.name, value, checked }),
      el('span', {}, paragraph(text), description && el('small', {}, drawText(description))),
    );
  });
}
