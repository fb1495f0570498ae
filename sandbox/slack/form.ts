/** What a Slack client does with a modal's inputs before the app hears of them. */
import type { InputBlock, Option } from './block-kit.ts';
import type { View } from './state.ts';

/**
 * Keys are an input's label, block_id or action_id. A value is the text typed, or the label or
 * value of each option chosen; `true` ticks every checkbox. Inputs left out keep their initial value.
 */
export type FormValues = Record<string, string | string[] | boolean>;

type Field = InputBlock['element'];

export interface FilledForm {
  values: Record<string, Record<string, object>>;
  /** By block_id. A client sends nothing while there are any. */
  errors: Record<string, string>;
}

export function inputsOf(view: View): InputBlock[] {
  return view.blocks.filter((block) => block.type === 'input');
}

export function findOption<T extends Option>(options: T[], wanted: string): T | undefined {
  return (
    options.find(({ value }) => value === wanted) ?? options.find((o) => o.text.text === wanted)
  );
}

export function fillForm(view: View, given: FormValues): FilledForm {
  const inputs = inputsOf(view);
  const entered = new Map<InputBlock, FormValues[string]>();
  for (const [name, value] of Object.entries(given)) {
    const input = inputs.find((i) =>
      [i.block_id, i.element.action_id, i.label.text].includes(name),
    );
    if (!input) {
      const labels = inputs.map(({ label }) => label.text).join(', ');
      throw new Error(`The modal has no input "${name}". It has: ${labels}.`);
    }
    entered.set(input, value);
  }

  const form: FilledForm = { values: {}, errors: {} };
  for (const input of inputs) {
    const { block_id = '', element } = input;
    const { state, empty, error } = fill(element, entered.get(input));
    form.values[block_id] = { [element.action_id ?? '']: { type: element.type, ...state } };
    const problem = empty ? !input.optional && 'Please complete this required field.' : error;
    if (problem) form.errors[block_id] = problem;
  }
  return form;
}

function fill(
  field: Field,
  entered: FormValues[string] | undefined,
): { state: object; empty: boolean; error?: string } {
  if (field.type === 'plain_text_input') {
    const value = String(entered ?? field.initial_value ?? '');
    const { min_length: min = 0, max_length: max = 3000 } = field;
    const fits = value.length >= min && value.length <= max;
    const error = fits ? undefined : `Enter between ${min} and ${max} characters.`;
    return { state: { value: value || null }, empty: !value.trim(), error };
  }
  const chosen = chosenOptions(field, entered);
  const state =
    field.type === 'checkboxes'
      ? { selected_options: chosen }
      : { selected_option: chosen[0] ?? null };
  return { state, empty: chosen.length === 0 };
}

function chosenOptions(
  field: Exclude<Field, { type: 'plain_text_input' }>,
  entered: FormValues[string] | undefined,
): Option[] {
  if (typeof entered === 'boolean') return entered ? field.options : [];
  if (entered === undefined) {
    if (field.type === 'checkboxes') return field.initial_options ?? [];
    return field.initial_option ? [field.initial_option] : [];
  }
  return [entered].flat().map((wanted) => {
    const option = findOption<Option>(field.options, wanted);
    if (!option) throw new Error(`The input has no option "${wanted}".`);
    return option;
  });
}
