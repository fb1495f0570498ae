/** The operator that decides when a budget's pods may move. */
import type { Budget } from '../../cluster/objects/budget.ts';
import { controllerOf, groupOf, type KubeObject } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { kindFor } from '../../cluster/objects/registry.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { conditionsOf, isBad } from '../deletions/conditions.ts';

const BUILT_IN_GROUPS = new Set(['', 'apps', 'batch']);
/** Its workloads only keep a number of like pods running, as the built-in ones do. */
const OPEN_KRUISE = 'apps.kruise.io';

type Owner = KubeObject['metadata']['ownerReferences'][number];

function isCustom({ apiVersion }: Owner): boolean {
  return !BUILT_IN_GROUPS.has(groupOf(apiVersion));
}

function customOwnerOf({ metadata }: KubeObject): Owner | undefined {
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
function runnerOf(pods: readonly Pod[]): Owner | undefined {
  return pods
    .flatMap((pod) => controllerOf(pod) ?? [])
    .find((owner) => isCustom(owner) && groupOf(owner.apiVersion) !== OPEN_KRUISE);
}

export function keeperOf(budget: Budget, pods: readonly Pod[]): string | undefined {
  const runner = runnerOf(pods);
  return operatorOf(budget) ?? (runner && `${runner.kind} ${runner.name}`);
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
