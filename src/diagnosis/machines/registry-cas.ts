import type { Bundle, Certificate } from '../../cluster/objects/certificates.ts';
import {
  BootstrapConfigs,
  BootstrapTemplates,
  type Cluster,
  type Machine,
  MachineDeployments,
} from '../../cluster/objects/cluster-api.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { clusterKeyOf, clusterOf, controlPlaneOf, isUp, machinesAround } from './relations.ts';

/** An object from which new Machines get their CAs. `list` is the path of its files or variables. */
export interface CaSource {
  object: KubeObject;
  list: string[];
  bundles: readonly Bundle[];
}

/** The control plane and the workers' templates. */
export function templatesAround(machine: Machine | Cluster, snapshot: Snapshot): CaSource[] {
  const { namespace } = machine.metadata;
  const names = snapshot
    .list(MachineDeployments, namespace)
    .filter((deployment) => clusterKeyOf(deployment) === clusterKeyOf(machine))
    .map(({ spec }) => spec.template.spec.bootstrap.configRef?.name);
  const sources: CaSource[] = [...new Set(names)]
    .flatMap((name) => snapshot.get(BootstrapTemplates, name, namespace) ?? [])
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
    .map((object) => {
      const bundles = object.spec.template.spec.files;
      return { object, list: ['spec', 'template', 'spec', 'files'], bundles };
    });
  const object = controlPlaneOf(machine, snapshot);
  if (!object) return sources;
  const bundles = object.spec.kubeadmConfigSpec.files;
  return [{ object, list: ['spec', 'kubeadmConfigSpec', 'files'], bundles }, ...sources];
}

/** A Machine's CAs. Those of additional registries reach it inside a script, so their variable stands in. */
export function bundlesOf(machine: Machine, snapshot: Snapshot): readonly Bundle[] {
  const variables = clusterOf(machine, snapshot)?.spec.topology?.variables ?? [];
  const scripted = variables.filter(({ place }) => place.startsWith('additionalImageRegistries'));
  return [...filesOf(machine, snapshot), ...scripted];
}

/** The files that were written to a Machine at its first boot. */
function filesOf(machine: Machine, snapshot: Snapshot): readonly Bundle[] {
  const { configRef } = machine.spec.bootstrap;
  if (configRef?.kind !== BootstrapConfigs.kind) return [];
  const config = snapshot.get(BootstrapConfigs, configRef.name, machine.metadata.namespace);
  if (config) return config.spec.files;
  const owner = machine.metadata.ownerReferences.find(({ controller }) => controller);
  const isOwners = ({ object }: CaSource): boolean => object.metadata.name === owner?.name;
  return templatesAround(machine, snapshot).find(isOwners)?.bundles ?? [];
}

type Certificates = Pick<Bundle, 'certificates'>;

/** A bundle works for as long as any of its certificates does. */
export function hasExpired({ certificates }: Certificates, at: number): boolean {
  return certificates.every(({ expires }) => Date.parse(expires) < at);
}

export function overlap(a: Certificates, b: Certificates): boolean {
  return a.certificates.some(({ fingerprint }) =>
    b.certificates.some((other) => other.fingerprint === fingerprint),
  );
}

export interface CaFault {
  bundle: Bundle;
  expired: boolean;
  /** For a CA that differs: who has which other one at the same path. */
  other?: { holder: string; bundle: Bundle };
  /** No Machine has joined with this CA while it was in this state. */
  untried: boolean;
}

/** A CA of this Machine that has expired, or is not the one that the rest of the cluster has. */
export function caFaultOf(machine: Machine, snapshot: Snapshot): CaFault | undefined {
  const bundles = bundlesOf(machine, snapshot);
  if (bundles.length === 0) return undefined;
  const working = machinesAround(machine, snapshot).filter(isUp);
  const holders = [
    ...working.map((object) => ({ object, bundles: bundlesOf(object, snapshot) })),
    ...templatesAround(machine, snapshot),
  ];
  const joinedWith = (bundle: Bundle): Machine[] =>
    working.filter((other) => bundlesOf(other, snapshot).some((its) => overlap(its, bundle)));
  const bornAt = ({ metadata }: Machine): number => Date.parse(metadata.creationTimestamp ?? '');

  const faults = bundles.flatMap((bundle): CaFault[] => {
    if (hasExpired(bundle, snapshot.now)) {
      const untried = !joinedWith(bundle).some((other) => hasExpired(bundle, bornAt(other)));
      return [{ bundle, expired: true, untried }];
    }
    const [other] = holders.flatMap(({ object, bundles: theirs }) =>
      theirs
        .filter((its) => its.place === bundle.place && !overlap(its, bundle))
        // Having replaced an expired CA is no fault.
        .filter((its) => !hasExpired(its, snapshot.now))
        .map((its) => ({ holder: `${object.kind} ${object.metadata.name}`, bundle: its })),
    );
    return other
      ? [{ bundle, expired: false, other, untried: joinedWith(bundle).length === 0 }]
      : [];
  });
  return faults.find(({ untried }) => untried) ?? faults[0];
}

export function describeFault({ bundle, other }: CaFault): string {
  const [own, theirs] = [bundle, other?.bundle].map((found) => found?.certificates[0]);
  if (!other || !theirs) {
    return `${bundle.place} (${own?.subject}) expired on ${own?.expires.slice(0, 10)}`;
  }
  const short = (certificate?: Certificate): string | undefined =>
    certificate?.fingerprint.slice(0, 11);
  return `${bundle.place} (${own?.subject}, ${short(own)}) differs from that of ${other.holder} (${short(theirs)})`;
}
