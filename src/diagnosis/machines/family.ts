import {
  AddressClaims,
  Clusters,
  MachinePools,
  Machines,
} from '../../cluster/objects/cluster-api.ts';
import { explains, type Family } from '../blocker.ts';
import { explainAddressClaim } from './address-claims.ts';
import { explainCluster, findStuckClusters } from './clusters.ts';
import { findBlockedControlPlanes } from './control-plane.ts';
import { findLeftovers } from './leftovers.ts';
import { explainMachine, findStuckMachines } from './machine.ts';
import { explainMachinePool, findFailingPools } from './pools.ts';
import { explainProvided } from './provider.ts';
import { findShortfalls } from './shortfall.ts';

export const machines: Family = {
  detectors: [
    findStuckMachines,
    findStuckClusters,
    findBlockedControlPlanes,
    findShortfalls,
    findFailingPools,
    findLeftovers,
  ],
  explainers: [
    explains(Machines, explainMachine),
    explains(Clusters, explainCluster),
    explains(MachinePools, explainMachinePool),
    explains(AddressClaims, explainAddressClaim),
  ],
  // A provider's finalizer stands for a VM or a network, and must not pass for an orphaned one.
  lastResort: (object, snapshot) =>
    object.metadata.deletionTimestamp &&
    object.apiVersion.startsWith('infrastructure.cluster.x-k8s.io/')
      ? explainProvided(object, snapshot)
      : undefined,
};
