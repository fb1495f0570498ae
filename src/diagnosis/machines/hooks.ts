import { CLUSTER_API, type Machine } from '../../cluster/objects/cluster-api.ts';
import { isReady, type KubeObject } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { workloadNameOf } from '../owners.ts';
import { conditionWith, hasLostNode } from './conditions.ts';
import { explainIdle } from './controllers.ts';
import { explainEtcd } from './etcd.ts';
import { clusterKeyOf, clusterOf, controlPlaneOf, isControlPlane, referred } from './relations.ts';
import { placementOf } from './workload.ts';

export type HookStage = 'pre-drain' | 'pre-terminate';

export interface Hook {
  annotation: string;
  name: string;
  /** By convention, the annotation's value names the controller that will remove it. */
  owner: string;
  /** With it, the control plane takes the Machine's member out of etcd. */
  guardsEtcd: boolean;
}

/** Tried on a hook's name and on its owner. */
const ETCD_HOOK = /^(kcp|rke2|k3s|kthrees|ck8s)-cleanup$|etcd|control-?plane/i;

/** The control plane's own hook comes last, as it waits for all the others. */
export function hooksOf(machine: Machine, stage: HookStage): Hook[] {
  const prefix = `${stage}.delete.hook.machine.${CLUSTER_API}`;
  return Object.entries(machine.metadata.annotations)
    .filter(([annotation]) => annotation.startsWith(prefix))
    .map(([annotation, owner]) => {
      const name = annotation.slice(prefix.length + 1) || annotation;
      const guardsEtcd =
        name === 'kcp-cleanup' ||
        (isControlPlane(machine) && [name, owner].some((word) => ETCD_HOOK.test(word)));
      return { annotation, name, owner, guardsEtcd };
    })
    .sort((a, b) => Number(a.guardsEtcd) - Number(b.guardsEtcd) || a.name.localeCompare(b.name));
}

/** The pods in the management cluster whose workload is named after a hook's owner. */
export function ownerPodsOf({ owner, name }: Hook, snapshot: Snapshot): Pod[] {
  const wanted = (owner.split('/').at(-1) || name).toLowerCase();
  const isOwner = (pod: KubeObject): boolean =>
    `${workloadNameOf(pod).name}-`.startsWith(`${wanted}-`);
  return snapshot
    .list(Pods)
    .filter((pod) => pod.metadata.name.startsWith(wanted) && !isFinished(pod) && isOwner(pod));
}

export function explainHooks(
  machine: Machine,
  stage: HookStage,
  snapshot: Snapshot,
): Blocker | undefined {
  const hooks = hooksOf(machine, stage);
  const [hook] = hooks;
  if (!hook) return undefined;
  const named = { stage, hook: hook.name, annotation: hook.annotation };
  if (hook.guardsEtcd) return explainEtcdHook(machine, named, snapshot);

  const pods = ownerPodsOf(hook, snapshot);
  const running = pods.find(isReady);
  const facts = {
    ...named,
    owner: hook.owner,
    others: hooks.slice(1).flatMap((other) => (other.guardsEtcd ? [] : other.name)),
    ownerRuns: snapshot.sees(Pods) ? Boolean(running) : undefined,
    ownerPod: (running ?? pods[0])?.metadata.name,
  };
  const reason = because('deletion-hook-held', facts, { root: hook.annotation });
  return pods[0] && !running ? waitingOn(pods[0], { reason }) : reason;
}

function explainEtcdHook(machine: Machine, named: Blocker['facts'], snapshot: Snapshot): Blocker {
  const { workload, node } = placementOf(machine, snapshot);
  const reported = conditionWith(machine, 'NodeHealthy', 'False');
  const nodeGone = workload ? !node : hasLostNode(reported);
  const reason = because('etcd-hook-held', { ...named, nodeGone }, { root: clusterKeyOf(machine) });

  const owner = referred(clusterOf(machine, snapshot)?.spec.controlPlaneRef, machine, snapshot);
  if (!owner) return reason;
  const explain = (): Blocker | undefined => {
    const kubeadm = controlPlaneOf(machine, snapshot);
    return explainIdle(owner, snapshot) ?? (kubeadm && explainEtcd(kubeadm, snapshot));
  };
  return waitingOn(owner, { reason, explain });
}
