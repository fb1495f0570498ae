/** Some providers leave the work to another object, and repeat little of what goes wrong there. */
import { type BareMetalHost, BareMetalHosts, Machines } from '../../cluster/objects/cluster-api.ts';
import { kindFor } from '../../cluster/objects/registry.ts';
import { kindOf, type Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { gistOf } from './gist.ts';
import type { Provided } from './relations.ts';

const INFRASTRUCTURE = 'infrastructure.cluster.x-k8s.io';

/** OpenStack's server, or the VirtualMachine of a vSphere Supervisor. */
export function serverUnder(object: Provided, snapshot: Snapshot): Provided | undefined {
  const { name, namespace, ownerReferences } = object.metadata;
  const { group, kind } = kindOf(object);
  if (kind === 'OpenStackMachine') {
    return snapshot.get(kindFor(INFRASTRUCTURE, 'OpenStackServer'), name, namespace);
  }
  if (kind !== 'VSphereMachine' || group !== `vmware.${INFRASTRUCTURE}`) return undefined;
  const machine = ownerReferences.find((owner) => owner.kind === Machines.kind);
  const VirtualMachines = kindFor('vmoperator.vmware.com', 'VirtualMachine');
  return snapshot.get(VirtualMachines, machine?.name ?? name, namespace);
}

export function explainFailingHost(
  { metadata }: Provided,
  snapshot: Snapshot,
): Blocker | undefined {
  const [namespace, name] = metadata.annotations['metal3.io/BareMetalHost']?.split('/') ?? [];
  const host = name ? snapshot.get(BareMetalHosts, name, namespace) : undefined;
  return host?.status.errorMessage ? waitingOn(host, { explain: explainHost }) : undefined;
}

function explainHost({ status: { errorType, errorMessage = '' } }: BareMetalHost): Blocker {
  return because('bare-metal-host-fails', { errorType, report: gistOf(errorMessage) });
}
