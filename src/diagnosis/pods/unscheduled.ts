import { Nodes } from '../../cluster/objects/node.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { Claims } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { claimNamesOf } from '../deletions/claim-users.ts';
import { eventsOf, podsOn } from '../indexes.ts';
import { explainStoppedScheduler } from '../provisioning/controller.ts';
import { explainProvisioning } from '../provisioning/explain-provisioning.ts';
import { explainInflatedRequest } from '../provisioning/vpa.ts';
import { KUEUE, waitingSince } from '../provisioning/waiting-since.ts';
import {
  nearestFirst,
  parseSchedulerMessage,
  type SchedulerMessage,
} from '../scheduling/scheduler-message.ts';
import { type Survey, survey } from '../scheduling/survey.ts';
import { blockedByClaim } from './claims.ts';
import { explainNoFit } from './no-fit.ts';
import { movingQueue, roomComingFor } from './room-coming.ts';
import { explainFromMessage } from './scheduler-verdict.ts';

const DEFAULT_SCHEDULER = 'default-scheduler';
/** cluster-autoscaler's documented overprovisioning runs the pause image at a negative priority. */
const PAUSE_IMAGE = /(^|\/)pause(-\w+)?([:@]|$)/;
const PLACEHOLDER_NAME = /over-?provision|placeholder|balloon/;
const PROVISIONING_CLASS = 'autoscaling.x-k8s.io/provisioning-class-name';
/** How Volcano refuses a group. */
const GANG = /tasks in gang unschedulable|pod group is not ready/;

export function explainUnscheduledPod(pod: Pod, snapshot: Snapshot): Blocker {
  const gates = pod.spec.schedulingGates.map(({ name }) => name);
  if (gates.length > 0) {
    const cause = gates.some((gate) => gate.startsWith(KUEUE)) ? 'pod-queued' : 'pod-gated';
    return because(cause, { gates }, { root: gates.join(), since: pod.metadata.creationTimestamp });
  }
  if (isPlaceholder(pod)) return because('placeholder-pod');
  if (awaitsQueuedCapacity(pod, snapshot))
    return because('pod-queued', { gates: ['ProvisioningRequest'] });

  const message = schedulerMessageFor(pod, snapshot);
  const early = blockedByClaim(pod, message ?? '', snapshot) ?? awaitsVictims(pod, snapshot);
  if (early) return early;
  if (message === undefined) return explainIgnored(pod, snapshot);
  // Fargate makes a node for each pod, so those that exist say nothing.
  if (pod.spec.schedulerName === 'fargate-scheduler')
    return explainFromMessage(pod, parseSchedulerMessage(message), snapshot);
  const explainFit = (): Blocker =>
    explainInflatedRequest(pod, snapshot) ?? explainRefused(pod, message, snapshot);
  return explainProvisioning(pod, snapshot, explainFit) ?? explainFit();
}

function isPlaceholder({ metadata, spec }: Pod): boolean {
  if ((spec.priority ?? 0) >= 0) return false;
  return (
    PLACEHOLDER_NAME.test(`${metadata.name} ${spec.priorityClassName}`) ||
    spec.containers.every(({ image }) => PAUSE_IMAGE.test(image ?? ''))
  );
}

/** Scarce machines can be queued for, for days. The autoscaler tells the pod how its request stands. */
function awaitsQueuedCapacity(pod: Pod, snapshot: Snapshot): boolean {
  const latest = eventsOf(pod, snapshot).find(({ message }) =>
    message?.includes('ProvisioningRequest'),
  );
  if (latest) return /is in Accepted state/.test(latest.message ?? '');
  return pod.metadata.annotations[PROVISIONING_CLASS]?.startsWith('queued-') ?? false;
}

/** Undefined when no scheduler has turned the pod down. */
function schedulerMessageFor(pod: Pod, snapshot: Snapshot): string | undefined {
  const condition = conditionOf(pod, 'PodScheduled');
  if (condition?.status === 'False' && condition.message && condition.reason !== 'SchedulingGated')
    return condition.message;
  // Karpenter uses the same reason for its own events.
  const event = eventsOf(pod, snapshot).find(
    ({ reason, source, reportingComponent }) =>
      reason === 'FailedScheduling' && (source.component || reportingComponent) !== 'karpenter',
  );
  return event?.message ?? (condition?.reason === 'Unschedulable' ? '' : undefined);
}

function awaitsVictims(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const node = pod.status.nominatedNodeName;
  if (!node) return undefined;
  const victim = podsOn(node, snapshot).find(
    ({ metadata, spec }) =>
      metadata.deletionTimestamp && (spec.priority ?? 0) < (pod.spec.priority ?? 0),
  );
  if (!victim) return undefined;
  const { name, deletionTimestamp: since } = victim.metadata;
  return waitingOn(victim, { reason: because('preempting', { node, victim: name }, { since }) });
}

/** A scheduler that is misnamed, and one that is down, both leave no trace on the pod. */
function explainIgnored(pod: Pod, snapshot: Snapshot): Blocker {
  const scheduler = pod.spec.schedulerName ?? DEFAULT_SCHEDULER;
  const isDefault = scheduler === DEFAULT_SCHEDULER;
  // A dump may have been saved without statuses.
  const unfit =
    isDefault && snapshot.origin === 'dump' && explainNoFit(pod, survey(pod, snapshot), snapshot);
  if (unfit) return unfit;
  const stopped = isDefault && explainStoppedScheduler(snapshot);
  if (stopped) return stopped;
  const { annotations, creationTimestamp: since } = pod.metadata;
  // Gang schedulers say nothing of a pod until its whole group is admitted.
  if (!isDefault && 'scheduling.k8s.io/group-name' in annotations)
    return because('pod-queued', { gates: [scheduler] });
  const silent = because('scheduler-silent', { scheduler, isDefault }, { root: scheduler, since });
  const claims = claimNamesOf(pod);
  if (claims.length === 0 || snapshot.sees(Claims)) return silent;
  const reason = because('volumes-may-be-binding', { claims }, { since });
  return waitingOn(pod, { reason, explain: () => silent });
}

function explainRefused(pod: Pod, message: string, snapshot: Snapshot): Blocker {
  const said = parseSchedulerMessage(message);
  const found = survey(pod, snapshot);
  const fromObjects = isWhole(found, said, snapshot) && explainNoFit(pod, found, snapshot);
  const verdict = fromObjects || explainFromMessage(pod, said, snapshot);
  const reason = fromObjects
    ? (roomComingFor(pod, found, snapshot) ?? waitingGang(pod, message, snapshot))
    : queueWithoutNodes(pod, found, said, snapshot);
  return reason ? waitingOn(pod, { reason, explain: () => verdict }) : verdict;
}

function queueWithoutNodes(
  pod: Pod,
  found: Survey,
  said: SchedulerMessage,
  snapshot: Snapshot,
): Blocker | undefined {
  if (snapshot.sees(Nodes)) return undefined;
  return movingQueue(pod, found, snapshot, nearestFirst(said)[0]?.type);
}

function waitingGang(pod: Pod, message: string, snapshot: Snapshot): Blocker | undefined {
  if (!GANG.test(message)) return undefined;
  const since = new Date(waitingSince(pod, snapshot)).toISOString();
  return because('gang-waits', { said: gist(message) }, { since });
}

/** Whether the objects at hand can be trusted over the scheduler, which saw all of them. */
function isWhole({ shelves }: Survey, said: SchedulerMessage, snapshot: Snapshot): boolean {
  const { total = 0 } = said;
  const verdicts = nearestFirst(said);
  const beforeAnyNode =
    verdicts.length > 0 && verdicts.every(({ text }) => /volumeclaim/i.test(text));
  if (beforeAnyNode) return false;
  if (snapshot.origin === 'live') return true;

  const type = shelves[0]?.constraint.type;
  const told = verdicts.flatMap((verdict) => verdict.type ?? []);
  if (told.length === 0) return true;
  // The pod that it wants to be near may be in a namespace that was left out.
  if (type === 'affinity') return told.includes(type);
  // With nodes left out, the nearest one may be among them.
  return total <= snapshot.list(Nodes).length || verdicts[0]?.type === type;
}
