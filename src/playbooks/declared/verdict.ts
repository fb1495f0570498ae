import type { Facts } from '../../diagnosis/blocker.ts';
import { evaluate, fromCel, isAbsence, summaryOf, TooSlow } from '../expression.ts';
import type { Detection } from './schema.ts';
import type { Viewed } from './view.ts';

export interface Match {
  facts: Facts;
  /** From the playbook's own `since`. */
  sinceMs?: number;
  group?: string;
}

export interface Verdict {
  /** The clock played no part, so it holds until the object changes. */
  lasts: boolean;
  match?: Match;
  fault?: string;
  tooSlow?: boolean;
}

const NEVER: Verdict = { lasts: true };
const NOT_NOW: Verdict = { lasts: false };

/** The variables under `detect`. It notices whether `now` is read. */
class ObjectScope {
  [name: string]: unknown;
  #readNow = false;
  #conditions: object | undefined;
  readonly #now: Date;

  constructor(
    readonly object: Viewed['fields'],
    now: Date,
  ) {
    this.#now = now;
  }

  get now(): Date {
    this.#readNow = true;
    return this.#now;
  }

  get conditions(): object {
    const list = this.object.status?.conditions;
    const conditions = (Array.isArray(list) ? list : []) as ({ type?: unknown } | null)[];
    return (this.#conditions ??= Object.fromEntries(
      conditions.flatMap((one) => (typeof one?.type === 'string' ? [[one.type, one]] : [])),
    ));
  }

  isTimeless(): boolean {
    return !this.#readNow;
  }
}

/** Whether an object is waiting. One that lacks a field which `when` needs is not. */
export function judge(detect: Detection, fields: Viewed['fields'], now: Date): Verdict {
  const scope = new ObjectScope(fields, now);
  let key: 'when' | 'since' | 'groupBy' = 'when';
  const valueOf = (source: string | undefined): unknown => {
    try {
      return source === undefined ? null : evaluate(source, scope);
    } catch (error) {
      if (isAbsence(error)) return null;
      throw error;
    }
  };

  try {
    const isWaiting = valueOf(detect.when) ?? false;
    if (typeof isWaiting !== 'boolean') throw new Error('the value is not true or false');
    if (!isWaiting) return scope.isTimeless() ? NEVER : NOT_NOW;

    const sinceMs = instantOf(valueOf(detect[(key = 'since')]));
    const group = valueOf(detect[(key = 'groupBy')]);
    const match = {
      facts: fromCel({ object: fields, conditions: scope.conditions }) as Facts,
      sinceMs,
      group: group === null ? undefined : JSON.stringify(fromCel(group)),
    };
    return { lasts: scope.isTimeless(), match };
  } catch (error) {
    const tooSlow = error instanceof TooSlow;
    const fault = `detect.${key} failed: ${summaryOf(error)}`;
    return { lasts: tooSlow || scope.isTimeless(), fault, tooSlow };
  }
}

function instantOf(value: unknown): number | undefined {
  if (value === null) return undefined;
  const isTime =
    value instanceof Date ||
    (typeof value === 'string' && /^\d{4}-\d\d-\d\d[T ].+(Z|[+-]\d\d:?\d\d)$/i.test(value));
  const ms = isTime ? new Date(value).getTime() : NaN;
  if (Number.isNaN(ms)) throw new Error('the value is not a time such as 2027-01-02T03:04:05Z');
  return ms;
}
