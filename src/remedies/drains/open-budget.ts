import type { Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { blockageIn, RESTORED, untilDrained } from './blockage.ts';
import { temporaryBudgetChange } from './budget-change.ts';
import { refusalToLoosen } from './budget-guards.ts';
import { ALWAYS_ALLOW } from './evict-unhealthy.ts';
import { outlook, replaceable } from './outlook.ts';

export const openBudget: Remedy = {
  id: 'open-budget',
  risk: 'high',
  title: 'Open the budget fully for a while',
  ...temporaryBudgetChange,

  plan(situation) {
    const { snapshot } = situation;
    const blockage = blockageIn(situation);
    // Healthy pods are all that an open budget lets go; for the others there is a gentler remedy.
    if (!blockage || blockage.ready.length === 0) return undefined;
    const refusal = refusalToLoosen(blockage, 0, snapshot);
    if (refusal) return refusal;

    const { budget, tally, ready, unready } = blockage;
    const { name } = budget.metadata;
    const left = Math.max(0, tally.healthy - ready.length);
    const changes = [
      { path: ['spec', 'minAvailable'], to: 0 },
      ...(budget.spec.maxUnavailable === undefined
        ? []
        : [{ path: ['spec', 'maxUnavailable'], to: undefined }]),
      // With no healthy pod left, even minAvailable 0 allows no eviction of an unready one.
      ...(unready.length > 0 ? [ALWAYS_ALLOW] : []),
    ];
    const future = outlook(blockage, left, replaceable(blockage, snapshot));
    return {
      title: `Open budget ${name} fully for a while`,
      effect: `${future} Meanwhile any other drain can evict the rest. ${RESTORED}`,
      attest: `The service behind budget ${name} may go down completely.`,
      writes: [patch(budget, snapshot, ...changes)],
      ...untilDrained(blockage),
    };
  },
};
