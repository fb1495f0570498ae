import { Nodes } from './objects/node.ts';
import { ClusterVersions, machineConfigOf } from './objects/openshift.ts';
import type { Snapshot } from './snapshot.ts';

/** Either sign will do, since a dump may lack the other. */
export function isOpenShift(snapshot: Snapshot): boolean {
  return (
    snapshot.list(ClusterVersions).length > 0 ||
    snapshot.list(Nodes).some((node) => machineConfigOf(node).current)
  );
}
