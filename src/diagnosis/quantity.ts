/** By resource, as the scheduler counts: cpu in millicores, all else in whole units or bytes. */
export type Amounts = Readonly<Record<string, number>>;

export const CORE = 1000;
export const MEBIBYTE = 2 ** 20;
export const GIBIBYTE = 2 ** 30;

const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const BINARY = 'KMGTPE';
const DECIMAL = 'num kMGTPE';

function scaled(quantity: string | number | undefined, shift: number): number | undefined {
  const match = QUANTITY.exec(String(quantity).trim());
  if (!match) return undefined;
  const [, digits, binary, decimal, exponent = 0] = match;
  const power = decimal ? 3 * (DECIMAL.indexOf(decimal) - 3) : Number(exponent);
  // Shifting in the text keeps 0.07 cores from becoming 70.00000000000001 millicores.
  const value = Number(`${digits}e${power + shift}`);
  return binary ? value * 1024 ** (BINARY.indexOf(binary) + 1) : value;
}

/** `500m` is 0.5 and `1Ki` is 1024. Undefined for what is not a quantity. */
export function parseQuantity(quantity: string | number | undefined): number | undefined {
  return scaled(quantity, 0);
}

/** A quantity in the unit of `Amounts`, rounded up. Zero when absent. */
export function amountOf(resource: string, quantity: string | number | undefined): number {
  return Math.ceil(scaled(quantity, resource === 'cpu' ? 3 : 0) ?? 0);
}

export function amountsOf(quantities: Readonly<Record<string, string | number>>): Amounts {
  const amounts: Record<string, number> = {};
  for (const resource in quantities) amounts[resource] = amountOf(resource, quantities[resource]);
  return amounts;
}

const IN_BYTES = /(^|[.-])(memory|storage)$|hugepages-/;

/** A valid quantity of three digits or so, never more than `amount`: `1500m`, `4`, `7.5Gi`, `100T`. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (!IN_BYTES.test(resource) || amount < 1024) return String(amount);

  const decimalPower = Math.min(Math.floor(Math.log10(amount) / 3), BINARY.length);
  if (amount % 1000 ** decimalPower === 0)
    return `${amount / 1000 ** decimalPower}${DECIMAL[decimalPower + 3]}`;
  const power = Math.min(Math.floor(Math.log2(amount) / 10), BINARY.length);
  const inUnits = amount / 1024 ** power;
  const steps = inUnits < 100 ? 100 : 1;
  return `${Math.floor(inUnits * steps) / steps}${BINARY[power - 1]}i`;
}

/** `6 cpu`, `29Gi memory`. */
export function amountText(resource: string, amount: number): string {
  return `${formatAmount(resource, amount)} ${resource}`;
}

export function amountTexts(amounts: Amounts): string[] {
  return Object.entries(amounts)
    .filter(([, amount]) => amount > 0)
    .map(([resource, amount]) => amountText(resource, amount));
}

export function holds(room: Amounts, requests: Amounts): boolean {
  return Object.entries(requests).every(([resource, amount]) => amount <= (room[resource] ?? 0));
}
