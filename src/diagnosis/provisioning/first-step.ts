import { Events } from '../../cluster/objects/event.ts';
import { type NodeClaim, NodeClaims } from '../../cluster/objects/karpenter.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { listed } from '../../text/phrases.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { amountTexts } from '../quantity.ts';
import { requiredLabels, requirementText } from '../scheduling/node-labels.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import {
  nearestFirst,
  parseSchedulerMessage,
  withoutAfterword,
} from '../scheduling/scheduler-message.ts';
import { volumeConstraints } from '../scheduling/volumes.ts';
import { clusterIdOf, isCloudfleet } from './cloudfleet.ts';
import type { Account } from './karpenter-events.ts';

const EVENTS_HANDED_OVER = 6;
const MOST_ASKS = 5;

/** The scheduler's reasons, without what it says about preemption and device claims. */
export function schedulerWords(pod: Pod): string {
  return withoutAfterword(conditionOf(pod, 'PodScheduled')?.message ?? '');
}

export function requestsText(pod: Pod): string {
  return amountTexts(effectiveRequests(pod.spec)).join(', ') || 'none';
}

/** Where every checklist starts, and what a support desk asks for: the pod's events, and its claim. */
export function firstStepOf(
  pod: Pod,
  karpenter: { account: Account; claim: NodeClaim | undefined } | undefined,
  snapshot: Snapshot,
): Blocker {
  const claim = karpenter?.claim?.metadata.name ?? karpenter?.account.nominated[0];
  const events = eventsOf(pod, snapshot).map(
    ({ reason, message, source, reportingComponent }) =>
      `${reason} (${source.component || reportingComponent || 'unknown source'}): ${message}`,
  );
  const scheduler = schedulerWords(pod);
  const [nearest] = nearestFirst(parseSchedulerMessage(scheduler));
  // Nodes that are meant for other pods say nothing of this one.
  const isBystander = !nearest?.type || nearest.type === 'taint' || nearest.type === 'label';
  const asks = [
    ...amountTexts(effectiveRequests(pod.spec)),
    ...requiredLabels(pod.spec).map(requirementText),
    ...volumeConstraints(pod, snapshot).map(({ wants }) => `${wants} (for its volume)`),
  ];
  const isKnown = claim !== undefined || snapshot.sees(Events) || snapshot.sees(NodeClaims);
  return because('needs-new-node', {
    karpenter: karpenter !== undefined,
    cloudfleet: isCloudfleet(snapshot),
    claim,
    claimed: isKnown ? claim !== undefined : undefined,
    scheduler,
    asks: listed(asks, MOST_ASKS),
    refused: isBystander ? undefined : nearest?.text.replace('node(s)', 'nodes'),
    clusterId: clusterIdOf(snapshot),
    since: conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? pod.metadata.creationTimestamp,
    requests: requestsText(pod),
    events:
      events.length > 0
        ? [...new Set(events)].slice(0, EVENTS_HANDED_OVER)
        : [`None are left. The pod's condition: ${scheduler}`],
  });
}
