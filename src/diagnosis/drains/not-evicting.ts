import { Budgets } from '../../cluster/objects/budget.ts';
import type { Event } from '../../cluster/objects/event.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf, type KubeObject, namesOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Facts } from '../blocker.ts';
import { explainFinalizers } from '../deletions/finalizers.ts';
import { via } from '../deletions/via.ts';
import { deadWebhookFor } from '../deletions/webhooks.ts';
import { eventsOf } from '../indexes.ts';
import { latest } from '../moments.ts';
import { waitingOnAgent } from '../openshift/slow-pods.ts';
import { explainStoppedController } from '../provisioning/controller.ts';
import { budgetsOf } from './budget.ts';
import type { Drain } from './drainers.ts';

/** No budget protects these pods, so the eviction fails in another way or is never asked for. */
export function explainNotEvicting(
  node: Node,
  { drain, evictable, facts: known }: { drain: Drain; evictable: Pod[]; facts: Facts },
  snapshot: Snapshot,
): Blocker {
  const facts = { ...known, pods: namesOf(evictable) };
  const alsoStuck = drain.onBehalfOf ? [drain.onBehalfOf] : [];
  const webhook = evictable.map((pod) => deadWebhookFor(pod, 'EVICT', snapshot)).find(Boolean);
  if (webhook) return via(node, because('drain-eviction-fails', facts, { alsoStuck }), webhook);
  const stopped = explainStoppedDrainer(node, drain, snapshot);
  if (stopped) return stopped;

  const since = latest([drain.since, ...evictable.map((pod) => evictableSince(pod, snapshot))]);
  const message = gist(drainWarningOn([...evictable, node, ...alsoStuck], snapshot)?.message);
  return because(
    'drain-not-evicting',
    { ...facts, message, marked: markedOf(node, evictable), seesBudgets: snapshot.sees(Budgets) },
    { since, alsoStuck },
  );
}

/** Only the releases of Karpenter that had Provisioners let `do-not-evict` hold up a drain. */
function markedOf(node: Node, pods: readonly Pod[]): string[] {
  if (!('karpenter.sh/provisioner-name' in node.metadata.labels)) return [];
  return namesOf(
    pods.filter(({ metadata }) => metadata.annotations['karpenter.sh/do-not-evict'] === 'true'),
  );
}

function explainStoppedDrainer(
  node: Node,
  { drainer }: Drain,
  snapshot: Snapshot,
): Blocker | undefined {
  if (drainer === "OpenShift's machine-config controller") {
    return waitingOnAgent('machine-config controller', snapshot);
  }
  if (drainer !== 'Karpenter') return undefined;
  const held = explainFinalizers(node, snapshot);
  const hasNoPods = held?.cause === 'finalizer-controller-down';
  return explainStoppedController(snapshot) ?? (hasNoPods ? held : undefined);
}

const OF_DRAINING = /Drain|Evict|ScaleDown/;
/** A kubelet evicts pods too, when its node runs short. */
const OF_PRESSURE = new Set(['Evicted', 'EvictionThresholdMet']);

export function drainWarningOn(
  objects: readonly KubeObject[],
  snapshot: Snapshot,
): Event | undefined {
  return objects
    .flatMap((object) => eventsOf(object, snapshot))
    .find(
      ({ type, reason = '' }) =>
        type === 'Warning' && OF_DRAINING.test(reason) && !OF_PRESSURE.has(reason),
    );
}

/** A drainer needs time to notice that a budget has opened. */
function evictableSince(pod: Pod, snapshot: Snapshot): string | undefined {
  const [budget] = budgetsOf(pod, snapshot);
  const allows = budget && conditionOf(budget, 'DisruptionAllowed');
  // An unready pod passes a closed budget by its policy, and nothing dates a change of that.
  return allows?.status === 'False'
    ? new Date(snapshot.now).toISOString()
    : allows?.lastTransitionTime;
}
