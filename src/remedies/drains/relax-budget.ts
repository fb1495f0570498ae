import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { blockageIn, RESTORED, untilDrained } from './blockage.ts';
import { temporaryBudgetChange } from './budget-change.ts';
import { refusalToLoosen } from './budget-guards.ts';
import { outlook, replaceable } from './outlook.ts';

export const relaxBudget: Remedy = {
  id: 'relax-budget',
  risk: 'medium',
  title: 'Relax the budget for a while',
  ...temporaryBudgetChange,

  plan(situation) {
    const { snapshot } = situation;
    const blockage = blockageIn(situation);
    // With no healthy pod there is no number that would help.
    if (!blockage || blockage.tally.healthy === 0) return undefined;
    const { budget, tally, ready } = blockage;

    // Each replacement that becomes Ready pays for the next eviction; the budget must pay for the rest.
    const replaced = replaceable(blockage, snapshot);
    const slack = ready.length === 0 ? 0 : Math.max(1, ready.length - replaced);
    const left = tally.healthy - slack;
    const refusal = refusalToLoosen(blockage, left, snapshot);
    if (refusal) return refusal;
    if (left < 1) {
      return refuse('No healthy replica would be left. Only opening the budget fully allows that.');
    }

    // maxUnavailable needs a replica count, which a whole-number minAvailable does not.
    const keepsForm =
      budget.spec.maxUnavailable !== undefined && !tally.fault && tally.expected > 0;
    const [field, value] = keepsForm
      ? ['maxUnavailable', tally.expected - left]
      : ['minAvailable', left];
    const swapped = !keepsForm && budget.spec.maxUnavailable !== undefined;
    return {
      title: `Relax budget ${budget.metadata.name} to ${field} ${value} for a while`,
      effect: `${outlook(blockage, left, replaced)} ${RESTORED}`,
      writes: [
        patch(
          budget,
          snapshot,
          { path: ['spec', field], to: value },
          ...(swapped ? [{ path: ['spec', 'maxUnavailable'], to: undefined }] : []),
        ),
      ],
      ...untilDrained(blockage),
    };
  },
};
