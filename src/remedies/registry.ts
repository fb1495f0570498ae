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
import { releaseHook } from './machines/release-hook.ts';
import { removeEtcdMember } from './machines/remove-etcd-member.ts';
import { removeMachineFinalizer } from './machines/remove-machine-finalizer.ts';
import { replaceMachine } from './machines/replace-machine.ts';
import { replaceRegistryCa } from './machines/replace-registry-ca.ts';
import { resume } from './machines/resume.ts';
import { skipDetachWait, skipDrain } from './machines/skip-stage.ts';
import { labelMasters } from './openshift/label-masters.ts';
import { unpausePool } from './openshift/unpause-pool.ts';
import { correctSelector } from './pods/correct-selector.ts';
import { recreatePod } from './pods/recreate-pod.ts';
import { rollBack } from './pods/roll-back.ts';
import { setRequests } from './pods/set-requests.ts';
import { capVpa } from './provisioning/cap-vpa.ts';
import { pinArchitecture } from './provisioning/pin-architecture.ts';
import { raisePoolLimit } from './provisioning/raise-pool-limit.ts';
import { swapPinForFamily } from './provisioning/swap-pin-for-family.ts';
import type { Remedy } from './remedy.ts';

export const remedies: readonly Remedy[] = [
  // Pods that do not start
  correctSelector,
  setRequests,
  recreatePod,
  rollBack,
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
  // Cluster API Machines
  resume,
  replaceMachine,
  skipDrain,
  skipDetachWait,
  releaseHook,
  removeMachineFinalizer,
  removeEtcdMember,
  replaceRegistryCa,
  // Node provisioning
  swapPinForFamily,
  raisePoolLimit,
  capVpa,
  pinArchitecture,
  // OpenShift upgrades
  labelMasters,
  unpausePool,
];
