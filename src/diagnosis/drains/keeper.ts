/** The operator that decides when a budget's pods may move. */
import type { Budget } from '../../cluster/objects/budget.ts';
import {
  controllerOf,
  groupOf,
  type KubeObject,
  type OwnerReference,
} from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import { kindFor } from '../../cluster/objects/registry.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { conditionsOf, isBad } from '../deletions/conditions.ts';
import { slowestOf } from '../openshift/slow-pods.ts';
import { workloadOf } from '../owners.ts';

const BUILT_IN_GROUPS = new Set(['', 'apps', 'batch']);
/** Its workloads only keep a number of like pods running, as the built-in ones do. */
const OPEN_KRUISE = 'apps.kruise.io';

function isCustom({ apiVersion }: OwnerReference): boolean {
  return !BUILT_IN_GROUPS.has(groupOf(apiVersion));
}

function customOwnerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences.find(isCustom);
}

/** The operator that keeps an object as it is. It would undo the edit, or has reasons of its own. */
export function operatorOf(object: KubeObject): string | undefined {
  const owner = customOwnerOf(object);
  if (owner) return `${owner.kind} ${owner.name}`;
  const { labels, namespace } = object.metadata;
  const manager = labels['app.kubernetes.io/managed-by'];
  if (manager && /operator/i.test(manager)) return manager;
  return namespace?.startsWith('openshift-') ? 'An OpenShift operator' : undefined;
}

/** Longhorn and its like leave no mark on their budgets, but run the pods themselves. */
function runnerOf(pods: readonly Pod[]): OwnerReference | undefined {
  return pods
    .flatMap((pod) => controllerOf(pod) ?? [])
    .find((owner) => isCustom(owner) && groupOf(owner.apiVersion) !== OPEN_KRUISE);
}

export function keeperOf(budget: Budget, pods: readonly Pod[]): string | undefined {
  const runner = runnerOf(pods);
  return operatorOf(budget) ?? (runner && `${runner.kind} ${runner.name}`);
}

/**
 * A pod that is down, and is to the budget's owner what the budget's own pods are. Rook and its like
 * close the budgets of all other members for as long as one is out.
 */
export function downPeerOf(
  budget: Budget,
  pods: readonly Pod[],
  snapshot: Snapshot,
): Pod | undefined {
  const owner = customOwnerOf(budget);
  if (!owner) return undefined;
  const roleOf = ({ spec }: Pod): string | undefined => spec.containers[0]?.name;
  const roles = new Set(pods.map(roleOf));
  const peers = snapshot.list(Pods, budget.metadata.namespace).filter((pod) => {
    const { kind, name } = customOwnerOf(workloadOf(pod, snapshot) ?? pod) ?? {};
    return kind === owner.kind && name === owner.name && roles.has(roleOf(pod));
  });
  return slowestOf(peers, snapshot);
}

/** What the keeper's own status says is wrong, such as a VM that cannot be migrated. */
export function keepersComplaint(
  budget: Budget,
  pods: readonly Pod[],
  snapshot: Snapshot,
): string | undefined {
  const owner = customOwnerOf(budget) ?? runnerOf(pods);
  if (!owner) return undefined;
  const kind = kindFor(groupOf(owner.apiVersion), owner.kind);
  const keeper = snapshot.get(kind, owner.name, budget.metadata.namespace);
  const bad = keeper && conditionsOf(keeper).find((each) => isBad(each) && each.message);
  return bad && gist(`${bad.type}=${bad.status}: ${bad.message}`);
}
