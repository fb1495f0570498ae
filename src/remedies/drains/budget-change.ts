import { Budgets } from '../../cluster/objects/budget.ts';
import type { Remedy } from '../remedy.ts';
import { changesALimit, hasLeftNode } from './blockage.ts';

/** What the remedies that patch a budget until its pods have left the node have in common. */
export const temporaryBudgetChange = {
  needs: [{ kind: Budgets, verb: 'patch' }],
  isOver: hasLeftNode,
  couldMake: changesALimit,
} satisfies Partial<Remedy>;
