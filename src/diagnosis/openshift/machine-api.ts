/** OpenShift's own Machines, which share only their name with Cluster API's. */
import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf, isTrue } from '../../cluster/objects/object.ts';
import { type OpenShiftMachine, OpenShiftMachines } from '../../cluster/objects/openshift.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { complaintAbout } from '../deletions/complaint.ts';
import { activeDrainOf } from '../drains/blocked-drains.ts';
import { explainDrain } from '../drains/drain.ts';
import { latestWarning } from '../indexes.ts';
import { messageIn, troubleIn } from '../machines/conditions.ts';
import { latest } from '../moments.ts';

export function findStuckOpenShiftMachines(snapshot: Snapshot): Symptom[] {
  return snapshot.list(OpenShiftMachines).flatMap((machine) => {
    const { metadata, status } = machine;
    if (metadata.deletionTimestamp) {
      const since = deletionMovedAt(machine, snapshot);
      return symptom('openshift-machine-deleting', machine, since, { explain: explainDeletion });
    }
    // Installers leave Machines for hosts that they did not make, and those never get a Node.
    const isAwaited = controllerOf(machine)?.kind === 'MachineSet' && !status.nodeRef.name;
    if (!isAwaited || !status.phase || status.phase === 'Running') return [];
    const more = { explain: explainMissingNode };
    return symptom('openshift-machine-provisioning', machine, metadata.creationTimestamp, more);
  });
}

function deletionMovedAt(machine: OpenShiftMachine, snapshot: Snapshot): string | undefined {
  const node = snapshot.get(Nodes, machine.status.nodeRef.name);
  const passed = machine.status.conditions.filter(({ status }) => status === 'True');
  return latest([
    machine.metadata.deletionTimestamp,
    node && activeDrainOf(node, snapshot)?.movedAt,
    ...passed.map(({ lastTransitionTime }) => lastTransitionTime),
  ]);
}

function explainDeletion(machine: OpenShiftMachine, snapshot: Snapshot): Blocker {
  const { preDrain, preTerminate } = machine.spec.lifecycleHooks;
  const isDrained = isTrue(machine, 'Drained');
  const [hook] = isDrained ? preTerminate : preDrain;
  if (hook) return because('openshift-machine-hook', { hook: hook.name, owner: hook.owner });

  const node = snapshot.get(Nodes, machine.status.nodeRef.name);
  if (!isDrained && node?.spec.unschedulable && explainDrain(node, snapshot)) {
    return waitingOn(node, { explain: explainDrain });
  }
  const drain = machine.status.conditions.find(({ type }) => type === 'Drained');
  const report = gist(messageIn(drain) || complaintAbout(machine, snapshot));
  return because('openshift-machine-not-deleted', { isDrained, report });
}

function explainMissingNode(machine: OpenShiftMachine, snapshot: Snapshot): Blocker {
  const { phase, errorMessage, providerStatus } = machine.status;
  const root = `${controllerOf(machine)?.name} ${phase}`;
  if (phase === 'Provisioned') return because('openshift-machine-never-joined', {}, { root });
  const report =
    errorMessage ??
    (messageIn(troubleIn(providerStatus.conditions)) || latestWarning(machine, snapshot)?.message);
  return because('openshift-machine-not-made', { phase, report: gist(report) }, { root });
}
