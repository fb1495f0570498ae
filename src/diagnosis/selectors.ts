import type { LabelSelector, Requirement } from '../cluster/objects/fields.ts';

type Labels = Readonly<Record<string, string>>;

export function meets(labels: Labels, { key, operator, values }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return integer(value) > integer(values[0]);
    case 'Lt':
      return integer(value) < integer(values[0]);
    default:
      return false;
  }
}

function integer(text: string | undefined): number {
  return /^[+-]?\d+$/.test(text ?? '') ? Number(text) : NaN;
}

/** An absent selector selects nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  for (const key in selector.matchLabels) {
    if (labels[key] !== selector.matchLabels[key]) return false;
  }
  return selector.matchExpressions.every((requirement) => meets(labels, requirement));
}

/** Finds which of many selectors match some labels, without trying them all. */
export class SelectorIndex<T> {
  readonly #byLabel = new Map<string, Entry<T>[]>();

  constructor(items: Iterable<T>, selectorOf: (item: T) => LabelSelector | undefined) {
    let order = 0;
    for (const item of items) {
      const selector = selectorOf(item);
      if (!selector) continue;
      // Filed under the required label that has the fewest so far, as many share `component=server`.
      const [shelves = [UNFILED]] = requiredPairs(selector).sort(
        (a, b) => this.#at(a).length - this.#at(b).length,
      );
      const entry = { item, selector, order: order++ };
      for (const pair of shelves) {
        const shelf = this.#byLabel.get(pair);
        if (shelf) shelf.push(entry);
        else this.#byLabel.set(pair, [entry]);
      }
    }
  }

  /** In the order in which they were given. */
  selecting(labels: Labels): T[] {
    if (this.#byLabel.size === 0) return [];
    return this.#at([UNFILED, ...Object.entries(labels).map(([key, value]) => `${key}=${value}`)])
      .filter(({ selector }) => selects(selector, labels))
      .sort((a, b) => a.order - b.order)
      .map(({ item }) => item);
  }

  #at(pairs: string[]): Entry<T>[] {
    return pairs.flatMap((pair) => this.#byLabel.get(pair) ?? []);
  }
}

interface Entry<T> {
  item: T;
  selector: LabelSelector;
  order: number;
}

const UNFILED = '';

/** For each label that a selector requires, the `key=value` pairs that would do. */
function requiredPairs({ matchLabels, matchExpressions }: LabelSelector): string[][] {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => [`${key}=${value}`]),
    ...matchExpressions
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values }) => [...new Set(values)].map((value) => `${key}=${value}`)),
  ];
}
