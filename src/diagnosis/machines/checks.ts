/** The checks that a person would run on a stuck Machine, as verdicts for a playbook's steps. */
import type { Machine } from '../../cluster/objects/cluster-api.ts';
import { conditionOf, type KubeObject, namesOf } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { hostProbe } from '../../cluster/probes/host.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { formatDuration } from '../../text/duration.ts';
import { listed } from '../../text/phrases.ts';
import type { Facts } from '../blocker.ts';
import { podsToEvict } from '../drains/remaining.ts';
import { addressesOf, duplicateOf } from './addresses.ts';
import { conditionWith, wordsOf } from './conditions.ts';
import { liveEtcdOf, quorumOf } from './etcd.ts';
import { bundlesOf, caFaultOf, describeFault, hasExpired, overlap } from './registry-cas.ts';
import {
  clusterNameOf,
  controlPlaneMachines,
  controlPlaneOf,
  isControlPlane,
  isUp,
} from './relations.ts';
import { silenceOf, volumesOn } from './remains.ts';
import { placementOf } from './workload.ts';

/** `ok` is undefined when the answer is not known. An undefined verdict does not apply. */
type Verdict = { ok: boolean | undefined; note: string };

const UNSEEN: Verdict = { ok: undefined, note: 'the workload cluster cannot be read' };

/** Checks reach into other clusters and hosts, so they run only when the incident is told. */
export function withChecks(machine: Machine, snapshot: Snapshot): Facts {
  return {
    cluster: clusterNameOf(machine),
    get checks() {
      const { workload } = placementOf(machine, snapshot);
      return {
        elsewhere: workload !== snapshot,
        address: addressCheck(machine, snapshot),
        cas: caCheck(machine, snapshot),
        ...nodeChecks(machine, snapshot),
        ...hostChecks(machine, snapshot),
        ...(isControlPlane(machine) ? controlPlaneChecks(machine, snapshot) : NO_CONTROL_PLANE),
      };
    },
  };
}

const NO_CONTROL_PLANE = { controlPlane: undefined, quorum: undefined };

function nodeChecks(machine: Machine, snapshot: Snapshot): Record<string, Verdict | undefined> {
  const { workload, node } = placementOf(machine, snapshot);
  const none = { kubelet: undefined, pods: undefined, volumes: undefined };
  if (!machine.status.nodeRef) return none;
  if (!workload) {
    const silent = conditionWith(machine, 'NodeHealthy', 'Unknown');
    const kubelet = { ok: undefined, note: wordsOf(silent) || UNSEEN.note };
    return { kubelet, pods: UNSEEN, volumes: UNSEEN };
  }
  if (!node) return { ...none, kubelet: { ok: false, note: 'its Node is gone' } };

  const silence = silenceOf(node, snapshot.now);
  const ready = conditionOf(node, 'Ready')?.status === 'True' ? 'Ready' : 'NotReady';
  const left = (names: string[]): Verdict => ({ ok: names.length === 0, note: listed(names) });
  return {
    kubelet: {
      ok: silence === undefined,
      note: silence === undefined ? ready : `silent for ${formatDuration(silence)}`,
    },
    pods: workload.sees(Pods)
      ? left(namesOf(podsToEvict(node, workload)))
      : { ok: undefined, note: 'pods cannot be read' },
    volumes: left(volumesOn(node, workload)),
  };
}

function addressCheck(machine: Machine, snapshot: Snapshot): Verdict | undefined {
  const addresses = addressesOf(machine, snapshot);
  if (addresses.length === 0) return undefined;
  const duplicate = duplicateOf(machine, snapshot);
  if (duplicate) return { ok: false, note: `${duplicate.address} is also on ${duplicate.holder}` };
  return { ok: true, note: `${listed(addresses)}; hosts outside Kubernetes are not seen` };
}

function caCheck(machine: Machine, snapshot: Snapshot): Verdict | undefined {
  const bundles = bundlesOf(machine, snapshot);
  if (bundles.length === 0) return undefined;
  const fault = caFaultOf(machine, snapshot);
  if (fault) return { ok: false, note: describeFault(fault) };
  return { ok: true, note: listed(bundles.map(({ place }) => place)) };
}

/** For a host whose kubelet does not report. `services` is undefined when ssh is not configured. */
function hostChecks(machine: Machine, snapshot: Snapshot): Facts {
  const { node } = placementOf(machine, snapshot);
  const [address] = addressesOf(machine, snapshot);
  const none = { login: undefined, services: undefined, hostCas: undefined };
  if (!address || (node && conditionOf(node, 'Ready')?.status === 'True')) return none;

  const isVSphere = machine.spec.infrastructureRef?.kind === 'VSphereMachine';
  const login = isVSphere ? `capv@${address}` : address;
  const { value: host, problem } = snapshot.probe(hostProbe(address));
  if (snapshot.origin === 'dump' || host === null) return { ...none, login };
  if (!host) return { ...none, login, services: { ok: undefined, note: problem } };

  const states = [host.kubelet, host.containerd];
  const services = {
    ok: states.includes('unknown') ? undefined : states.every((state) => state === 'active'),
    note: `on ${host.hostname}, kubelet is ${host.kubelet} and containerd is ${host.containerd}`,
  };
  const given = bundlesOf(machine, snapshot);
  const faults = host.files.flatMap((file) => {
    if (hasExpired(file, snapshot.now)) return `${file.place} has expired`;
    const meant = given.find(({ place }) => place === file.place);
    return meant && !overlap(meant, file) ? `${file.place} is not the configured CA` : [];
  });
  const places = host.files.map(({ place }) => place);
  const note = listed(faults) || listed(places) || 'none that can be read';
  const hostCas = { ok: places.length > 0 ? faults.length === 0 : undefined, note };
  return { login, services, hostCas };
}

export function controlPlaneChecks(
  object: KubeObject,
  snapshot: Snapshot,
): Record<string, Verdict> {
  const machines = controlPlaneMachines(object, snapshot);
  const wanted = controlPlaneOf(object, snapshot)?.spec.replicas ?? machines.length;
  const up = machines.filter(isUp).length;
  const controlPlane = { ok: up >= wanted, note: `${up} of ${wanted}` };

  const { state, problem } = liveEtcdOf(object, snapshot);
  if (state) {
    const voters = state.members.filter(({ learner }) => !learner);
    const healthy = voters.filter((member) => member.healthy).length;
    const note = `${healthy} of ${voters.length} members are healthy`;
    return { controlPlane, quorum: { ok: healthy >= quorumOf(voters.length), note } };
  }
  const healthy = machines.filter((one) => conditionWith(one, 'EtcdMemberHealthy', 'True')).length;
  const reported = healthy > 0 ? `${healthy} Machines report a healthy member; ` : '';
  return { controlPlane, quorum: { ok: undefined, note: reported + problem } };
}
