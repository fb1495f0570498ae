import type { ControlPlane } from '../../cluster/objects/cluster-api.ts';
import type { Condition } from '../../cluster/objects/fields.ts';
import { isReady, type KubeObject } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import {
  ETCD_NAMESPACE,
  etcdProbe,
  type EtcdState,
  type Member,
} from '../../cluster/probes/etcd.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker } from '../blocker.ts';
import { allConditions, conditionWith, messageIn } from './conditions.ts';
import { clusterNameOf, controlPlaneMachines, isUp } from './relations.ts';
import { workloadOf } from './workload.ts';

/** A normal join or reboot leaves etcd looking unhealthy for a minute or two. */
export const ETCD_SETTLES_MS = 5 * MINUTE;

export function etcdTroubleOf(controlPlane: ControlPlane): Condition | undefined {
  const found = allConditions(controlPlane).filter(
    ({ type, status }) => type === 'EtcdClusterHealthy' && status !== 'True',
  );
  return found.find(({ status }) => status === 'False') ?? found[0];
}

export function hasLasted(trouble: Condition | undefined, now: number): boolean {
  return now - Date.parse(trouble?.lastTransitionTime ?? '') >= ETCD_SETTLES_MS;
}

export function quorumOf(voters: number): number {
  return Math.floor(voters / 2) + 1;
}

export type LiveEtcd =
  | { state: EtcdState; pod: Pod; workload: Snapshot; problem?: undefined }
  | { state?: undefined; problem: string };

/** Asks a healthy member, always the same one, so that a plan made twice is the same plan. */
export function liveEtcdOf(object: KubeObject, snapshot: Snapshot): LiveEtcd {
  if (snapshot.origin === 'dump') return { problem: 'a dump has no live member list' };
  const workload = workloadOf(object, snapshot);
  if (!workload) return { problem: 'the workload cluster cannot be read' };
  const pod = etcdPodNames(object, snapshot)
    .flatMap((name) => workload.get(Pods, name, ETCD_NAMESPACE) ?? [])
    .find(isReady);
  if (!pod) return { problem: 'no healthy control-plane node runs an etcd pod' };
  const { value, problem } = workload.probe(etcdProbe(pod.metadata.name));
  return value ? { state: value, pod, workload } : { problem };
}

function etcdPodNames(object: KubeObject, snapshot: Snapshot): string[] {
  const up = controlPlaneMachines(object, snapshot).filter(isUp);
  return up.map(({ status }) => `etcd-${status.nodeRef?.name}`).sort();
}

/** The names that a member could have if it belonged to a Machine. */
function claimedNames(object: KubeObject, snapshot: Snapshot): Set<string | undefined> {
  const machines = controlPlaneMachines(object, snapshot);
  return new Set(machines.flatMap(({ metadata, status }) => [metadata.name, status.nodeRef?.name]));
}

/** How KubeadmControlPlane names a member: one that never started has only its decimal ID. */
export function labelOf({ name, id }: Member): string {
  return name || `${BigInt(`0x${id}`)} (Name not yet assigned)`;
}

const ORPHAN = /etcd member (\S+(?: \(Name not yet assigned\))?) does not have a corresponding/gi;

/** Members without a Machine, as the control plane reports them, or else from the live list. */
export function orphansOf(controlPlane: ControlPlane, snapshot: Snapshot): string[] {
  const claimed = claimedNames(controlPlane, snapshot);
  const trouble = etcdTroubleOf(controlPlane);
  const reported = allConditions(controlPlane)
    .filter(({ type }) => type === trouble?.type)
    .flatMap(({ message = '' }) => [...message.matchAll(ORPHAN)].map(([, name = '']) => name));
  const mustAsk = reported.length === 0 && hasLasted(trouble, snapshot.now);
  const members = mustAsk ? liveEtcdOf(controlPlane, snapshot).state?.members : undefined;
  const names = members?.filter(({ healthy }) => !healthy).map(labelOf) ?? reported;
  return [...new Set(names)].filter((name) => !claimed.has(name)).sort();
}

/** The control plane only lists the Machines whose members are at fault. They say what the fault is. */
function memberFaultsOf(controlPlane: ControlPlane, snapshot: Snapshot): string[] {
  return controlPlaneMachines(controlPlane, snapshot).flatMap((machine) => {
    const fault = conditionWith(machine, 'EtcdMemberHealthy', 'False');
    return fault ? `on ${machine.metadata.name}, ${messageIn(fault) || fault.reason}` : [];
  });
}

/** kubeadm joins no member to an unhealthy etcd, and the control plane neither scales nor rolls. */
export function explainEtcd(controlPlane: ControlPlane, snapshot: Snapshot): Blocker | undefined {
  const trouble = etcdTroubleOf(controlPlane);
  if (!trouble) return undefined;
  const orphans = orphansOf(controlPlane, snapshot);
  const named = orphans.filter((name) => !name.endsWith(')'));
  const facts = {
    cluster: clusterNameOf(controlPlane),
    pod: etcdPodNames(controlPlane, snapshot)[0] ?? 'etcd-NODE',
    members: named.length > 0 ? named : orphans,
    message: memberFaultsOf(controlPlane, snapshot).join('; ') || messageIn(trouble),
  };
  const since = trouble.lastTransitionTime;
  if (named.length > 0) return because('etcd-member-orphaned', facts, { since });
  if (orphans.length > 0) return because('etcd-member-never-started', facts, { since });
  return trouble.status === 'False' ? because('etcd-unhealthy', facts, { since }) : undefined;
}
