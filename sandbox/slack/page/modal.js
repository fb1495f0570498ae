import { drawBlocks } from './blocks.js';
import { drawDialog } from './controls.js';
import { byId, el } from './dom.js';
import { act } from './session.js';
import { drawText } from './text.js';

const dialog = byId('modal');
let shownHash;

dialog.addEventListener('cancel', (event) => {
  event.preventDefault();
  void act('closeModal');
});

/** Redraws only when the view has changed, so that what is being typed stays. */
export function showModal(view) {
  if (view?.hash === shownHash) return;
  shownHash = view?.hash;
  if (!view) {
    dialog.close();
    return;
  }
  const close = { type: 'button', onclick: () => act('closeModal') };
  drawDialog(dialog, {
    title: drawText(view.title),
    body: drawBlocks(view.blocks, view.id),
    buttons: [
      el('button', close, view.close?.text ?? (view.submit ? 'Cancel' : 'Close')),
      view.submit && el('button.primary', {}, drawText(view.submit)),
    ],
    onsubmit: (event) => {
      event.preventDefault();
      void submit(view, event.target);
    },
  });
}

async function submit(view, form) {
  const data = new FormData(form);
  const values = view.blocks
    .filter(({ type }) => type === 'input')
    .map(({ block_id: id, element }) => [
      id,
      element.type === 'plain_text_input' ? data.get(id) : data.getAll(id).filter(Boolean),
    ]);
  const answer = await act('submit', { values: Object.fromEntries(values) });
  for (const fieldset of form.querySelectorAll('fieldset')) {
    fieldset.querySelector('.error').textContent = answer?.errors?.[fieldset.name] ?? '';
  }
  form.querySelector('.error:not(:empty)')?.scrollIntoView({ block: 'nearest' });
}
