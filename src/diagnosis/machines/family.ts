import { AddressClaims, Clusters, Machines } from '../../cluster/objects/cluster-api.ts';
import { explains, type Family } from '../blocker.ts';
import { explainAddressClaim } from './address-claims.ts';
import { findLeftovers } from './leftovers.ts';
import { explainMachine, findStuckMachines } from './machine.ts';
import { explainCluster, findStuckOwners } from './owners.ts';
import { explainProvided } from './provider.ts';
import { findUnstartedClusters } from './unstarted.ts';

export const machines: Family = {
  detectors: [findStuckMachines, findStuckOwners, findUnstartedClusters, findLeftovers],
  explainers: [
    explains(Machines, explainMachine),
    explains(Clusters, explainCluster),
    explains(AddressClaims, explainAddressClaim),
  ],
  // A provider's finalizer stands for a VM or a network, and must not pass for an orphaned one.
  lastResort: (object, snapshot) =>
    object.metadata.deletionTimestamp &&
    object.apiVersion.startsWith('infrastructure.cluster.x-k8s.io/')
      ? explainProvided(object, snapshot)
      : undefined,
};
