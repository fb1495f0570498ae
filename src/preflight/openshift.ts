/** What stalls an OpenShift upgrade apart from its drains. */
import { CONTROL_PLANE_LABEL, Nodes } from '../cluster/objects/node.ts';
import { isReady, namesOf } from '../cluster/objects/object.ts';
import { ClusterVersions, ConfigPools, machineConfigOf } from '../cluster/objects/openshift.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { because } from '../diagnosis/blocker.ts';
import { mastersOf } from '../diagnosis/openshift/cleanup-pod.ts';
import { explainPool, isDegraded, nodesIn } from '../diagnosis/openshift/pools.ts';
import { type Concern, concernAbout } from './concern.ts';

/** The releases whose cleanup pod asks for the control-plane label. */
const NEEDS_LABEL = /^4\.19\.1[23]$/;

export const openshiftChecks = [unlabelledMasters, haltedConfigPools, poolsWithoutSlot];

/** OpenShift does not drain the node of a single-node cluster. */
export function drainsNodes(snapshot: Snapshot): boolean {
  return snapshot.list(Nodes).length !== 1 || snapshot.list(ClusterVersions).length === 0;
}

function unlabelledMasters(snapshot: Snapshot): Concern[] {
  const masters = mastersOf(snapshot);
  const lacking = masters.filter(({ metadata }) => !(CONTROL_PLANE_LABEL in metadata.labels));
  const [first] = lacking;
  if (!first) return [];
  const [version] = snapshot.list(ClusterVersions);
  const wanted = version?.spec.desiredUpdate.version ?? '';
  const isDone = version?.status.history.some(
    (entry) => entry.version === wanted && entry.state === 'Completed',
  );
  const willStall = NEEDS_LABEL.test(wanted) && !isDone && lacking.length === masters.length;
  const facts = {
    masters: namesOf(lacking),
    openshift: version !== undefined,
  };
  const found = concernAbout(
    first,
    willStall ? 'critical' : 'warning',
    'Masters lack the control-plane label',
    () => because('masters-unlabelled', facts),
  );
  return [{ ...found, nodes: lacking }];
}

function haltedConfigPools(snapshot: Snapshot): Concern[] {
  return snapshot.list(ConfigPools).flatMap((pool) => {
    const title = `MachineConfigPool ${pool.metadata.name} is`;
    if (isDegraded(pool))
      return concernAbout(pool, 'critical', `${title} degraded`, (now) => explainPool(pool, now));
    const total = pool.status.machineCount;
    if (!pool.spec.paused || total === 0) return [];
    return concernAbout(pool, 'critical', `${title} paused`, () =>
      because('config-pool-will-not-update', { total }),
    );
  });
}

/** A node that is cordoned or not Ready counts against its pool's maxUnavailable, and is not updated. */
function poolsWithoutSlot(snapshot: Snapshot): Concern[] {
  return snapshot.list(ConfigPools).flatMap((pool) => {
    const out = nodesIn(pool, snapshot).filter(
      (node) => (node.spec.unschedulable || !isReady(node)) && !machineConfigOf(node).updating,
    );
    if (out.length === 0 || pool.spec.paused) return [];
    const title = `MachineConfigPool ${pool.metadata.name} has unavailable nodes`;
    const limit = pool.spec.maxUnavailable ?? 1;
    const isFull = typeof limit === 'number' && out.length >= limit;
    const facts = { out: namesOf(out), limit };
    const found = concernAbout(pool, isFull ? 'critical' : 'warning', title, () =>
      because('config-pool-nodes-out', facts),
    );
    return { ...found, nodes: out };
  });
}
