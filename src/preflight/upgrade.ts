/** What stalls an upgrade apart from its drains. */
import {
  addressPoolKinds,
  Clusters,
  ControlPlanes,
  MachineDeployments,
} from '../cluster/objects/cluster-api.ts';
import { CONTROL_PLANE_LABEL, Nodes } from '../cluster/objects/node.ts';
import { type KubeObject, namesOf } from '../cluster/objects/object.ts';
import { ClusterVersions, ConfigPools } from '../cluster/objects/openshift.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { because } from '../diagnosis/blocker.ts';
import { explainFullPool } from '../diagnosis/machines/address-claims.ts';
import { explainPause, isPausedBySpec } from '../diagnosis/machines/pause.ts';
import { hasExpired, templatesAround } from '../diagnosis/machines/registry-cas.ts';
import { clusterOf } from '../diagnosis/machines/relations.ts';
import { mastersOf } from '../diagnosis/openshift/cleanup-pod.ts';
import { explainPool, isDegraded } from '../diagnosis/openshift/pools.ts';
import type { Severity } from '../playbooks/schema.ts';
import { DAY } from '../text/duration.ts';
import type { Concern } from './concern.ts';
import { nameOf } from './evictions.ts';

/** Time enough to get a new CA, and to roll it out to every Machine. */
const NEAR_EXPIRY_MS = 30 * DAY;
/** The releases whose cleanup pod asks for the control-plane label. */
const NEEDS_LABEL = /^4\.19\.1[23]$/;

export const upgradeChecks = [
  unlabelledMasters,
  haltedConfigPools,
  pausedRollouts,
  fullAddressPools,
  expiringCas,
];

function concern(
  severity: Severity,
  title: string,
  object: KubeObject,
  explain: Concern['explain'],
): Concern {
  return { severity, title, object, explain, nodes: [], pods: [] };
}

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
  const found = concern(
    willStall ? 'critical' : 'warning',
    'Masters lack the control-plane label',
    first,
    () => because('masters-unlabelled', facts),
  );
  return [{ ...found, nodes: lacking }];
}

function haltedConfigPools(snapshot: Snapshot): Concern[] {
  return snapshot.list(ConfigPools).flatMap((pool) => {
    const title = `MachineConfigPool ${pool.metadata.name} is`;
    if (isDegraded(pool))
      return concern('critical', `${title} degraded`, pool, (now) => explainPool(pool, now));
    const total = pool.status.machineCount;
    if (!pool.spec.paused || total === 0) return [];
    return concern('critical', `${title} paused`, pool, () =>
      because('config-pool-will-not-update', { total }),
    );
  });
}

function pausedRollouts(snapshot: Snapshot): Concern[] {
  const deployments = snapshot.list(MachineDeployments);
  const paused = [
    ...snapshot.list(Clusters),
    ...snapshot.list(ControlPlanes),
    ...deployments,
  ].flatMap((object) => {
    const cluster = clusterOf(object, snapshot);
    // A paused Cluster is told once, and not again for each of its parts.
    if (cluster && cluster !== object && isPausedBySpec(cluster)) return [];
    const blocker = explainPause(object, snapshot);
    return blocker ? { object, blocker } : [];
  });
  const held = deployments
    .filter(({ spec }) => spec.paused)
    .map((object) => ({ object, blocker: because('rollout-paused') }));
  return [...paused, ...held].map(({ object, blocker }) =>
    concern('critical', `${object.kind} ${nameOf(object)} is paused`, object, () => blocker),
  );
}

function fullAddressPools(snapshot: Snapshot): Concern[] {
  return addressPoolKinds
    .flatMap((kind) => snapshot.list(kind))
    .flatMap((pool) => {
      const { free } = pool.status.ipAddresses;
      if (free === undefined)
        snapshot.noteBlindSpot(
          `${pool.kind} counts`,
          `IP pool ${nameOf(pool)} does not count its free addresses.`,
        );
      if (free !== 0) return [];
      return concern(
        'critical',
        `IP pool ${nameOf(pool)} has no room for a surge Machine`,
        pool,
        (now) => because('no-address-for-surge', explainFullPool(pool, now).facts),
      );
    });
}

/** The registry CAs that new Machines would get. */
function expiringCas(snapshot: Snapshot): Concern[] {
  return snapshot.list(Clusters).flatMap((cluster) => {
    const sources = [
      { object: cluster, bundles: cluster.spec.topology?.variables ?? [] },
      ...templatesAround(cluster, snapshot),
    ];
    return sources.flatMap(({ object, bundles }) =>
      bundles
        .filter((bundle) => hasExpired(bundle, snapshot.now + NEAR_EXPIRY_MS))
        .flatMap((bundle) => {
          const expired = hasExpired(bundle, snapshot.now);
          const last = bundle.certificates
            .toSorted((a, b) => a.expires.localeCompare(b.expires))
            .at(-1);
          const date = last?.expires.slice(0, 10);
          const title = `A registry CA of ${nameOf(cluster)} ${expired ? 'expired' : 'expires'} on ${date}`;
          const facts = { place: bundle.place, subject: last?.subject, date, expired };
          return concern(expired ? 'critical' : 'warning', title, object, () =>
            because('registry-ca-expiring', facts),
          );
        }),
    );
  });
}
