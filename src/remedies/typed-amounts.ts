import { type Amounts, amountsOf, formatAmount, parseQuantity } from '../diagnosis/quantity.ts';
import { listed } from '../text/phrases.ts';

/** `cpu=16, memory=64Gi`: how amounts are shown for the approver to edit. */
export function amountsLine(amounts: Amounts): string {
  return Object.entries(amounts)
    .map(([resource, amount]) => `${resource}=${formatAmount(resource, amount)}`)
    .join(', ');
}

/** The quantities as they were typed, by resource, or what is wrong with them. */
export function typedQuantities(
  typed: string,
  proposed: Amounts,
  resources = Object.keys(proposed),
): Record<string, string> | string {
  const quantities: Record<string, string> = {};
  const hint = `Write it like this: ${amountsLine(proposed)}.`;
  // Where one resource is proposed, its name may be left out.
  const [first, ...others] = Object.keys(proposed);
  const implied = others.length === 0 ? first : undefined;
  const entries = typed.replace(/\s*[=:]\s*/g, '=').split(/[\s,;]+/);
  for (const entry of entries.filter(Boolean)) {
    const [quantity = '', name = implied] = entry.split('=').reverse();
    const resource = resources.find((each) => each.toLowerCase() === name?.toLowerCase());
    if (!resource) return `"${entry}" does not set ${listed(resources)}. ${hint}`;
    const amount = parseQuantity(quantity) ?? 0;
    if (!(amount > 0 && Number.isFinite(amount)))
      return `"${quantity}" is not a positive quantity. ${hint}`;
    quantities[resource] = quantity;
  }
  return quantities;
}

/** The proposed amounts with the approver's edits, or what is wrong with those. */
export function editedAmounts(proposed: Amounts, typed = ''): Amounts | string {
  const edits = typedQuantities(typed, proposed);
  return typeof edits === 'string' ? edits : { ...proposed, ...amountsOf(edits) };
}
