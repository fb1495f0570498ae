import type { Family } from './blocker.ts';
import { deletions } from './deletions/family.ts';
import { drains } from './drains/family.ts';
import { machines } from './machines/family.ts';
import { openshift } from './openshift/family.ts';
import { pods } from './pods/family.ts';
import { provisioning } from './provisioning/family.ts';

/** Where several families explain one kind, the first answer counts. */
export const families: readonly Family[] = [
  openshift,
  machines,
  provisioning,
  drains,
  deletions,
  pods,
];
