import { blockedDrain } from './blocked-drain.ts';
import { deadNode } from './dead-node.ts';
import type { StagedIncident } from './incident.ts';
import { poolLimit, runawayVpa } from './provisioning/incidents.ts';
import { machineDeleting } from './machine-deleting.ts';
import { openshiftUpgrade } from './openshift-upgrade.ts';
import { orphanedFinalizer } from './orphaned-finalizer.ts';
import { selectorTypo } from './selector-typo.ts';
import { staleEtcdMember } from './stale-etcd-member.ts';
import { stalledRollout } from './stalled-rollout.ts';

export type { StagedIncident } from './incident.ts';

export const incidents: StagedIncident[] = [
  openshiftUpgrade,
  blockedDrain,
  deadNode,
  orphanedFinalizer,
  poolLimit,
  runawayVpa,
  selectorTypo,
  stalledRollout,
  machineDeleting,
  staleEtcdMember,
];
