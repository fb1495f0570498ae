import { namesOf } from '../../cluster/objects/object.ts';
import { listed, plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import { blockageIn, RESTORED, untilDrained } from './blockage.ts';
import { temporaryBudgetChange } from './budget-change.ts';
import { refusalToLoosen } from './budget-guards.ts';

export const ALWAYS_ALLOW = { path: ['spec', 'unhealthyPodEvictionPolicy'], to: 'AlwaysAllow' };

export const evictUnhealthy: Remedy = {
  id: 'evict-unhealthy',
  risk: 'medium',
  title: 'Let unhealthy pods be evicted',
  ...temporaryBudgetChange,

  plan(situation) {
    const { snapshot } = situation;
    const blockage = blockageIn(situation);
    if (!blockage || blockage.unready.length === 0) return undefined;
    const { budget, tally, ready, unready } = blockage;
    // An unready member of a quorum may be catching up, and still count as a voter.
    const refusal = refusalToLoosen(blockage, tally.healthy, snapshot);
    if (refusal) return refusal;
    if (ready.length > 0) {
      return refuse(`The budget would still hold the drain, for ${listed(namesOf(ready))}.`);
    }

    return {
      title: `Let budget ${budget.metadata.name} give up its unhealthy pods for a while`,
      effect:
        `The drain can then evict ${listed(namesOf(unready))}. No healthy pod is touched: ` +
        `${plural(tally.healthy, 'healthy replica')} will be left, as now. ${RESTORED}`,
      writes: [patch(budget, snapshot, ALWAYS_ALLOW)],
      ...untilDrained(blockage),
    };
  },
};
