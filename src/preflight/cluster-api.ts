/** What stalls a Cluster API rollout apart from its drains. */
import {
  type AddressClaim,
  addressPoolKinds,
  Clusters,
  ControlPlanes,
  MachineDeployments,
  Machines,
  MachineSets,
} from '../cluster/objects/cluster-api.ts';
import { isReady } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { because } from '../diagnosis/blocker.ts';
import { groupBy } from '../diagnosis/indexes.ts';
import { claimsOn, explainFullPool } from '../diagnosis/machines/address-claims.ts';
import { explainBlocked, explainHealth, isChanging } from '../diagnosis/machines/control-plane.ts';
import { hooksOf, ownerPodsOf } from '../diagnosis/machines/hooks.ts';
import { explainPause, isPausedBySpec } from '../diagnosis/machines/pause.ts';
import { hasExpired, templatesAround } from '../diagnosis/machines/registry-cas.ts';
import { clusterOf } from '../diagnosis/machines/relations.ts';
import { DAY } from '../text/duration.ts';
import { type Concern, concernAbout, nameOf } from './concern.ts';
import { surges } from './keeper.ts';

/** Time enough to get a new CA, and to roll it out to every Machine. */
const NEAR_EXPIRY_MS = 30 * DAY;

export const clusterApiChecks = [
  pausedRollouts,
  unhealthyControlPlanes,
  unattendedHooks,
  fullAddressPools,
  expiringCas,
];

function pausedRollouts(snapshot: Snapshot): Concern[] {
  const deployments = snapshot.list(MachineDeployments);
  const paused = [
    ...snapshot.list(Clusters),
    ...snapshot.list(ControlPlanes),
    ...deployments,
    ...snapshot.list(MachineSets).filter(({ spec }) => spec.replicas !== 0),
    ...snapshot.list(Machines),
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
    concernAbout(object, 'critical', `${object.kind} ${nameOf(object)} is paused`, () => blocker),
  );
}

function unhealthyControlPlanes(snapshot: Snapshot): Concern[] {
  return snapshot
    .list(ControlPlanes)
    .filter((one) => !isChanging(one, snapshot) && explainHealth(one, snapshot))
    .map((one) => ({
      ...concernAbout(one, 'critical', `Control plane ${nameOf(one)} is unhealthy`, (now) =>
        explainBlocked(one, now),
      ),
      mayPass: true,
    }));
}

/** A hook's owner may run elsewhere or under another name, so only one that is seen down is a warning. */
function unattendedHooks(snapshot: Snapshot): Concern[] {
  const set = snapshot
    .list(Machines)
    .flatMap((machine) =>
      [...hooksOf(machine, 'pre-drain'), ...hooksOf(machine, 'pre-terminate')]
        .filter(({ guardsEtcd }) => !guardsEtcd)
        .map((hook) => ({ machine, hook })),
    );
  return [...groupBy(set, ({ hook }) => hook.annotation).values()].flatMap(([first, ...others]) => {
    const pods = first ? ownerPodsOf(first.hook, snapshot) : [];
    if (!first || pods.some(isReady)) return [];
    const { name: hook } = first.hook;
    const facts = { hook, count: others.length + 1, pod: pods[0]?.metadata.name };
    const title = `Deletion hook ${hook} may not be released`;
    return concernAbout(first.machine, facts.pod ? 'warning' : 'info', title, () =>
      because('hook-unattended', facts),
    );
  });
}

/** A claim's owner has the name of its Machine. One that leads to no Machine is taken to need a spare. */
function needsSpare({ metadata }: AddressClaim, snapshot: Snapshot): boolean {
  const [machine] = metadata.ownerReferences.flatMap(
    ({ name }) => snapshot.get(Machines, name, metadata.namespace) ?? [],
  );
  return !machine || surges(machine, snapshot) !== false;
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
      const claims = claimsOn(pool, snapshot);
      if (claims.length > 0 && !claims.some((claim) => needsSpare(claim, snapshot))) return [];
      return concernAbout(
        pool,
        'critical',
        `IP pool ${nameOf(pool)} has no room for a surge Machine`,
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
          return concernAbout(object, expired ? 'critical' : 'warning', title, () =>
            because('registry-ca-expiring', facts),
          );
        }),
    );
  });
}
