import { forceDeletePod } from './deletions/force-delete-pod.ts';
import { outOfService } from './deletions/out-of-service.ts';
import { labelMasters } from './openshift/label-masters.ts';
import type { Remedy } from './remedy.ts';

export const remedies: readonly Remedy[] = [
  // Stuck deletions
  forceDeletePod,
  outOfService,
  // OpenShift upgrades
  labelMasters,
];

export function remedyById(id: string): Remedy {
  const remedy = remedies.find((candidate) => candidate.id === id);
  if (!remedy) throw new Error(`There is no remedy named ${id}.`);
  return remedy;
}
