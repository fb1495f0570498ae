/** Buttons and menus. `press(option?)` tells the app. */
import { byId, el } from './dom.js';
import { drawText } from './text.js';

export function drawControl(control, press) {
  async function use(option) {
    if (control.confirm && !(await confirmed(control.confirm))) return;
    const url = option?.url ?? control.url;
    if (/^https?:/.test(url)) window.open(url, '_blank', 'noreferrer');
    await press(option?.value);
  }

  if (control.type === 'overflow') return drawOverflow(control, use);
  if (control.type === 'button') {
    const properties = { type: 'button', onclick: () => use() };
    return el(`button.${control.style ?? ''}`, properties, drawText(control.text));
  }
  const select = drawSelect(control);
  select.ariaLabel = control.placeholder?.text ?? 'Select an item';
  select.onchange = () => use(control.options.find(({ value }) => value === select.value));
  return select;
}

export function drawSelect({ placeholder, options, initial_option }) {
  const prompt = placeholder ? drawText(placeholder) : 'Select an item';
  const select = el(
    'select',
    {},
    el('option', { value: '', hidden: true }, prompt),
    options.map(({ text, value }) => el('option', { value }, drawText(text))),
  );
  select.value = initial_option?.value ?? '';
  return select;
}

function drawOverflow({ options }, use) {
  const menu = el('div.menu', { popover: 'auto', role: 'menu' });
  for (const option of options) {
    const onclick = () => {
      menu.hidePopover();
      return use(option);
    };
    menu.append(el('button', { type: 'button', role: 'menuitem', onclick }, drawText(option.text)));
  }
  const opener = { type: 'button', ariaLabel: 'More options', popoverTargetElement: menu };
  return el('span', {}, el('button', opener, '⋯'), menu);
}

export function drawDialog(dialog, { title, body, buttons, onsubmit }) {
  dialog.replaceChildren(
    el(
      'form',
      { method: 'dialog', noValidate: true, onsubmit },
      el('h1', { id: `${dialog.id}-title` }, title),
      el('div.scroll', {}, body),
      el('footer', {}, buttons),
    ),
  );
  if (!dialog.open) dialog.showModal();
}

function confirmed({ title, text, confirm, deny, style = 'primary' }) {
  const dialog = byId('confirm');
  dialog.returnValue = '';
  drawDialog(dialog, {
    title: title?.text ?? 'Are you sure?',
    body: el('div.text', {}, drawText(text)),
    buttons: [
      el('button', {}, deny?.text ?? 'Cancel'),
      el(`button.${style}`, { value: 'yes' }, confirm?.text ?? 'Yes'),
    ],
  });
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === 'yes');
  });
}
