import { setTimeout as sleep } from 'node:timers/promises';
import { parseQuantity } from '../../diagnosis/quantity.ts';
import { formatDuration, SECOND } from '../../text/duration.ts';
import { pathText, type Segment, valueAt } from './fields.ts';
import {
  fetchTarget,
  Precondition,
  refOfTarget,
  requireTarget,
  type Target,
  type WriteType,
} from './write.ts';

/** Holds back the writes after it until a controller has acted on those before. It changes nothing. */
export interface Wait {
  type: 'wait';
  target: Target;
  /** That the controller has seen the latest spec, or quantities that must all have come down. */
  until: 'observed' | { path: Segment[]; atMost: string }[];
  withinMs: number;
}

const POLL_MS = SECOND;

function isOver({ until }: Wait, object: unknown): boolean {
  if (until === 'observed') {
    const seen = valueAt(object, ['status', 'observedGeneration']);
    return seen !== undefined && seen === valueAt(object, ['metadata', 'generation']);
  }
  return until.every(({ path, atMost }) => {
    const value = parseQuantity(valueAt(object, path) as string | number | undefined);
    return value !== undefined && value <= (parseQuantity(atMost) ?? 0);
  });
}

function goalOf({ until }: Wait): string {
  if (until === 'observed') return 'the controller has seen the edit';
  return until.map(({ path, atMost }) => `${pathText(path)} is at most ${atMost}`).join(' and ');
}

export const waitType: WriteType<Wait> = {
  describe: (wait) => [
    `wait up to ${formatDuration(wait.withinMs)} until ${goalOf(wait)} in ${refOfTarget(wait.target)}`,
  ],

  async rehearse(wait, api) {
    await requireTarget(wait.target, api);
    return wait;
  },

  async perform(wait, api) {
    const deadline = Date.now() + wait.withinMs;
    while (!isOver(wait, await requireTarget(wait.target, api))) {
      if (Date.now() >= deadline) {
        throw new Precondition(
          `${refOfTarget(wait.target)} did not report within ${formatDuration(wait.withinMs)} that ${goalOf(wait)}`,
        );
      }
      await sleep(POLL_MS);
    }
    return false;
  },

  happened: async (wait, api) => isOver(wait, await fetchTarget(wait.target, api)),

  needsNoUndo: () => true,
};
