import { type Amounts, amountOf, formatAmount, parseQuantity } from '../../diagnosis/quantity.ts';
import { listed } from '../../text/phrases.ts';

/** `cpu=16, memory=64Gi`: how amounts are shown for the approver to edit. */
export function amountsLine(amounts: Amounts): string {
  return Object.entries(amounts)
    .map(([resource, amount]) => `${resource}=${formatAmount(resource, amount)}`)
    .join(', ');
}

/** The proposed amounts with the approver's edits, or what is wrong with those. */
export function editedAmounts(proposed: Amounts, typed: string | undefined): Amounts | string {
  const resources = Object.keys(proposed);
  const edited = { ...proposed };
  const entries = (typed ?? '').replace(/\s*[=:]\s*/g, '=').split(/[\s,;]+/);
  for (const entry of entries.filter(Boolean)) {
    // With one resource, its name may be left out.
    const [quantity, name = resources.length === 1 ? resources[0] : ''] = entry
      .split('=')
      .reverse();
    const resource = resources.find((each) => each.toLowerCase() === name?.toLowerCase());
    if (!resource)
      return `"${entry}" does not set ${listed(resources)}. Write ${amountsLine(proposed)}.`;
    const amount = parseQuantity(quantity) ?? 0;
    if (!(amount > 0 && Number.isFinite(amount)))
      return `"${quantity}" is not a positive quantity. Write ${amountsLine(proposed)}.`;
    edited[resource] = amountOf(resource, quantity);
  }
  return edited;
}
