import { labelMasters } from './openshift/label-masters.ts';
import type { Remedy } from './remedy.ts';

export const remedies: readonly Remedy[] = [
  // OpenShift upgrades
  labelMasters,
];

export function remedyById(id: string): Remedy {
  const remedy = remedies.find((candidate) => candidate.id === id);
  if (!remedy) throw new Error(`There is no remedy named ${id}.`);
  return remedy;
}
