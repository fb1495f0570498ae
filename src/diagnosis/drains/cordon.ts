/** A cordon is all that `kubectl drain` leaves, so a drain has to be told from a plain cordon. */
import type { Node } from '../../cluster/objects/node.ts';
import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { deadWebhookFor } from '../deletions/webhooks.ts';
import { seesBeyond } from '../dump-scope.ts';
import { lastSeen } from '../indexes.ts';
import { deletedAt, latest } from '../moments.ts';
import { tolerates } from '../scheduling/taints.ts';
import { podsUnder } from './budget.ts';
import { CORDON } from './drainers.ts';
import { drainWarningOn } from './not-evicting.ts';
import type { Held, Remaining } from './remaining.ts';

/** AKS sets this to Quarantined on a node that its upgrade failed to drain. */
const AKS_UPGRADE = 'kubernetes.azure.com/upgrade-status';
/** A drain's first evictions follow its cordon within this time. */
const FIRST_EVICTIONS = 5 * MINUTE;

/** `kubectl drain` removes at once all that it can, so a cordon with such pods left is a choice. */
export function looksDrained(
  node: Node,
  cordonedAt: string | undefined,
  { held, terminating, evictable }: Remaining,
  snapshot: Snapshot,
): boolean {
  const since = Date.parse(cordonedAt ?? '');
  // A pod that tolerates the cordon may come, or come back, whether or not there is a drain.
  const cameLater = (pod: Pod): boolean => createdAt(pod) > since;
  const isEmptied = evictable.every(
    (pod) => cameLater(pod) || deadWebhookFor(pod, 'EVICT', snapshot),
  );
  const [first] = held;
  if (!first) return isEmptied;
  if (isEmptied && terminating.length > 0) return true;

  const choseTheNode = held.every(
    ({ pod }) => cameLater(pod) && tolerates(pod.spec.tolerations, CORDON),
  );
  if (!isEmptied || choseTheNode) return showsDrainer(node, since, held, snapshot);
  // A drain that is refused at its first pod leaves no other trace, so this is told with its doubt.
  if (!seesBeyond(first.pod.metadata.namespace, snapshot)) {
    snapshot.noteBlindSpot(
      'cordon',
      'The dump holds one namespace, so a cordoned node may only look drained. Dump all with -A.',
    );
  }
  return true;
}

/** Some drainers evict one pod at a time, and stop at the first that is refused. */
function showsDrainer(
  node: Node,
  since: number,
  held: readonly Held[],
  snapshot: Snapshot,
): boolean {
  if (node.metadata.labels[AKS_UPGRADE] === 'Quarantined') return true;
  const budgets = new Set(held.flatMap(({ hold }) => hold.budgets ?? []));
  const awaitsReplacement = [...budgets]
    .flatMap((budget) => podsUnder(budget, snapshot))
    .some((pod) => followed(pod, since) && !isReady(pod) && !isFinished(pod));
  if (awaitsReplacement) return true;
  const warning = drainWarningOn([node], snapshot);
  return warning !== undefined && lastSeen(warning) >= since;
}

function followed(pod: Pod, cordonedAt: number): boolean {
  const after = createdAt(pod) - cordonedAt;
  return after >= 0 && after <= FIRST_EVICTIONS;
}

function createdAt({ metadata }: Pod): number {
  return Date.parse(metadata.creationTimestamp ?? '');
}

/** Of the pods that may have taken the place of an evicted one. */
function newestReplacement(snapshot: Snapshot): string | undefined {
  const replacements = snapshot.list(Pods).filter((pod) => {
    const owner = controllerOf(pod)?.kind;
    return owner === 'ReplicaSet' || owner === 'StatefulSet';
  });
  return latest(replacements.map(({ metadata }) => metadata.creationTimestamp));
}

/** Where nothing dates the cordon, the latest time at which a drain can have evicted a pod. */
export function lastEviction({ terminating }: Remaining, snapshot: Snapshot): string | undefined {
  // A live cluster keeps the event of a cordon for an hour, so there an undated one is old.
  const replaced = snapshot.origin === 'dump' ? snapshot.memo(newestReplacement) : undefined;
  return latest(terminating.map(deletedAt)) ?? replaced;
}
