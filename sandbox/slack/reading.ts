/** Messages and views as a test reads them. */
import { type Action, type Block, controlsOf } from './block-kit.ts';

export interface Reading {
  /**
   * Every text shown, a line or more for each. Entities are decoded; marks such as `*bold*` and
   * `<@U0ONCALL1>` stay, so assert on escaping with `blocks`.
   */
  plainText: string;
  /** The labels of its buttons. */
  buttons: string[];
  /** The labels of the options in its menus. */
  options: string[];
}

interface Surface {
  blocks: Block[];
  text?: string;
  title?: { text: string };
}

export function actionsIn(blocks: Block[]): { blockId: string | undefined; action: Action }[] {
  return blocks
    .filter((block) => block.type !== 'input')
    .flatMap((block) =>
      controlsOf(block)
        .filter((c) => c.type === 'button' || c.type === 'static_select' || c.type === 'overflow')
        .map((action) => ({ blockId: block.block_id, action })),
    );
}

export function read<T extends Surface>(surface: T): T & Reading {
  const { blocks, text, title } = surface;
  const actions = actionsIn(blocks).map(({ action }) => action);
  // With blocks, a message's own text is only for notifications.
  const texts = blocks.length > 0 ? blocks.flatMap(textsOf).map((t) => t?.text) : [text];
  return {
    ...surface,
    plainText: decode([title?.text, ...texts].filter(Boolean).join('\n')),
    buttons: actions.flatMap((a) => (a.type === 'button' ? [a.text.text] : [])),
    options: actions.flatMap((a) => (a.type === 'button' ? [] : a.options.map((o) => o.text.text))),
  };
}

function textsOf(block: Block): ({ text: string } | undefined)[] {
  switch (block.type) {
    case 'header':
      return [block.text];
    case 'section':
      return [block.text, ...(block.fields ?? [])];
    case 'context':
      return block.elements;
    case 'input': {
      const options = 'options' in block.element ? block.element.options : [];
      return [block.label, ...options.map((option) => option.text), block.hint];
    }
    default:
      return [];
  }
}

function decode(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
