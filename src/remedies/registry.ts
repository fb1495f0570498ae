import { abandonDrain } from './drains/abandon-drain.ts';
import { addReplica } from './drains/add-replica.ts';
import { allowDisruption } from './drains/allow-disruption.ts';
import { evictUnhealthy } from './drains/evict-unhealthy.ts';
import { openBudget } from './drains/open-budget.ts';
import { relaxBudget } from './drains/relax-budget.ts';
import { deleteFinishedPod } from './deletions/delete-finished-pod.ts';
import { forceDeletePod } from './deletions/force-delete-pod.ts';
import { outOfService } from './deletions/out-of-service.ts';
import { removeApiService } from './deletions/remove-api-service.ts';
import { removeFinalizer } from './deletions/remove-finalizer.ts';
import { labelMasters } from './openshift/label-masters.ts';
import type { Remedy } from './remedy.ts';

export const remedies: readonly Remedy[] = [
  // Stuck deletions
  deleteFinishedPod,
  forceDeletePod,
  outOfService,
  removeFinalizer,
  removeApiService,
  // Blocked drains
  addReplica,
  evictUnhealthy,
  relaxBudget,
  openBudget,
  abandonDrain,
  allowDisruption,
  // OpenShift upgrades
  labelMasters,
];
