import { Clusters, type Machine, Machines } from '../../cluster/objects/cluster-api.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { unmatchedNodeOf } from '../../diagnosis/machines/joining.ts';
import {
  caFaultOf,
  hasExpired,
  overlap,
  templatesAround,
} from '../../diagnosis/machines/registry-cas.ts';
import {
  isControlPlane,
  isJoining,
  isUp,
  machinesAround,
} from '../../diagnosis/machines/relations.ts';
import { placementOf } from '../../diagnosis/machines/workload.ts';
import { MINUTE } from '../../text/duration.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import { machineIn } from './subject.ts';

/** If two replacements stick too, the cause is not gone. */
const MOST_REPLACEMENTS = 2;

/** Whether new workers would get another, valid CA in place of this Machine's faulty one. */
function caIsMended(machine: Machine, snapshot: Snapshot): boolean {
  const faulty = caFaultOf(machine, snapshot)?.bundle;
  const given = templatesAround(machine, snapshot)
    .flatMap(({ bundles }) => bundles)
    .filter(({ place }) => place === faulty?.place);
  return (
    faulty !== undefined &&
    given.length > 0 &&
    given.every((bundle) => !overlap(bundle, faulty) && !hasExpired(bundle, snapshot.now))
  );
}

function laterSiblingOf(machine: Machine, snapshot: Snapshot): Machine | undefined {
  const bornAt = ({ metadata }: Machine): string => metadata.creationTimestamp ?? '';
  return machinesAround(machine, snapshot).find(
    (other) =>
      isUp(other) &&
      controllerOf(other)?.name === controllerOf(machine)?.name &&
      bornAt(other) > bornAt(machine),
  );
}

/** Cluster API drains no Node that it has not linked, so pods there would go with the VM. */
function signOfJoining(machine: Machine, snapshot: Snapshot): string | undefined {
  const { workload, node } = placementOf(machine, snapshot);
  if (!workload) {
    const hasVm = machine.spec.providerID ?? machine.status.addresses[0];
    return hasVm && snapshot.origin === 'live'
      ? 'The workload cluster cannot be read, so whether this VM has joined is unknown.'
      : undefined;
  }
  const own = node ?? unmatchedNodeOf(machine, workload, snapshot);
  return own && `Its VM has joined as Node ${own.metadata.name}, which would not be drained.`;
}

export const replaceMachine: Remedy = {
  id: 'replace-machine',
  risk: 'medium',
  title: 'Replace the worker that never provisioned',
  needs: [{ kind: Machines, verb: 'delete' }],

  plan(situation) {
    const { machine, snapshot } = machineIn(situation) ?? {};
    if (!machine || !snapshot || !isJoining(machine) || isControlPlane(machine)) return undefined;
    const { link, chain, input = '', earlierRuns } = situation;
    // The fault is the cluster's, and its Machines go on by themselves once that is mended.
    if (chain.links.some(({ object }) => object.kind === Clusters.kind)) return undefined;
    const owner = controllerOf(machine);
    if (owner?.kind !== 'MachineSet')
      return refuse('No MachineSet owns it, so nothing would replace it.');
    if (earlierRuns >= MOST_REPLACEMENTS) {
      return refuse(
        `${earlierRuns} replacements have not ended this incident, so its cause is still there.`,
      );
    }
    if (link.cause === 'address-pool-exhausted') {
      return refuse(
        'The pool is still exhausted, so a replacement would stick too. This Machine goes on by itself once an address is free.',
      );
    }
    const joined = signOfJoining(machine, snapshot);
    if (joined) return refuse(joined);

    const blamesCa = link.cause?.startsWith('registry-ca-');
    if (blamesCa && !caIsMended(machine, snapshot)) {
      return refuse('The templates still hold the same CA, so a replacement would stick too.');
    }
    const sibling = laterSiblingOf(machine, snapshot);
    const shown = blamesCa
      ? 'The templates now hold another CA.'
      : sibling &&
        `${sibling.metadata.name} was made later and has joined, so the cause seems gone.`;
    const asked = shown ? undefined : { label: 'What was fixed?', value: input };
    if (asked && !input.trim()) {
      return refuse(
        'Nothing shows that the cause is gone, and a replacement would stick too. A person must first say what was fixed.',
        asked,
      );
    }
    return {
      title: `Delete Machine ${machine.metadata.name}, so that MachineSet ${owner.name} makes another`,
      effect: `${shown ?? `Fixed, as the approver says: ${input}.`} It never had a Node, so no pod moves. Its VM and its boot logs are destroyed.`,
      writes: [deletion(machine, snapshot)],
      input: asked,
      clearsWithinMs: 20 * MINUTE,
    };
  },
};
