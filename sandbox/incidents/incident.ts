import type { Cluster } from '../cluster/index.ts';

/**
 * The demo stages all of these in one cluster, so each keeps to its own namespace and its own
 * nodes: give the nodes and pods one `pool`, or a label and taint that are theirs alone.
 */
export interface StagedIncident {
  name: string;
  /** Resolves once the cluster is stuck. Simulators that it starts react to the fix. */
  stage(cluster: Cluster): Promise<void>;
}
