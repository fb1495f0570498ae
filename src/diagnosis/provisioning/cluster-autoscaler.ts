import { type Event, Events } from '../../cluster/objects/event.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isReady } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { clip } from '../../text/phrases.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { eventsOf, lastSeen } from '../indexes.ts';
import { amountsOf, holds } from '../quantity.ts';
import { nodesAllowedBy, obstaclesOn } from '../scheduling/fit.ts';
import { selectsNode } from '../scheduling/node-labels.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { untolerated } from '../scheduling/taints.ts';
import { volumeConstraints } from '../scheduling/volumes.ts';
import { isAtMaximum, shortName, statusOf } from './autoscaler-status.ts';
import { explainStoppedAutoscaler } from './controller.ts';
import { explainProviderError, faultIn } from './provider-errors.ts';
import { firstSeen, nodesSince } from './waiting-since.ts';

const SIZE_LIMIT =
  /max (?:node group size|limit) reached|max cluster [\w, ./-]+? limit reached|max total nodes in cluster reached|exceeded quota: "[^"]*"(?:, resources: [\w./-]+)?/g;
const QUOTED_LENGTH = 140;
const BACKING_OFF = /in backoff after failed scale-up|not ready for scale-up/;
const FAILURES = new Set([
  'FailedScaleUp',
  'FailedToScaleUpGroup',
  'ScaleUpFailed',
  'ScaleUpTimedOut',
]);

/** Most failures are reported on the autoscaler's status ConfigMap, and not on any pod. */
function failures(snapshot: Snapshot): Event[] {
  return snapshot
    .list(Events)
    .filter(({ reason = '' }) => FAILURES.has(reason))
    .sort((a, b) => lastSeen(b) - lastSeen(a));
}

/** `pod triggered scale-up: [{workers 3->4 (max: 10)}]` */
function groupsIn(event: Event | undefined): string[] {
  return [...(event?.message ?? '').matchAll(/\{(\S+) \d+->\d+/g)].map(([, group = '']) => group);
}

/** A group at its maximum is counted before it is tried, even if its nodes could never take the pod. */
export function suitsSomeGroup(pod: Pod, snapshot: Snapshot): boolean {
  const requests = effectiveRequests(pod.spec);
  return (
    snapshot.list(Nodes).length === 0 ||
    nodesAllowedBy(volumeConstraints(pod, snapshot), snapshot).some(
      (node) =>
        selectsNode(pod.spec, node) &&
        untolerated(pod.spec, node.spec.taints).length === 0 &&
        holds(amountsOf(node.status.allocatable), requests),
    )
  );
}

/** Events expire, and an autoscaler that is backing off sends no new failure. Its status keeps the last. */
export function explainFailure(
  pod: Pod,
  failure: Event | undefined,
  groups: readonly string[],
  snapshot: Snapshot,
): Blocker {
  const named = groups[0] ?? /for group (\S+?):? /.exec(failure?.message ?? '')?.[1];
  const candidates = statusOf(snapshot).groups.filter(
    ({ name, isBackingOff }) => isBackingOff && (!named || name === shortName(named)),
  );
  const recorded = candidates.find(({ error }) => error) ?? candidates[0];
  const name = named ?? recorded?.name;
  const group = name ? `node group ${shortName(name)}` : 'cluster-autoscaler';
  const errors = [{ message: failure?.message }, recorded?.error ?? {}];
  const known = errors.find(faultIn);
  if (known) {
    const verdict = explainProviderError(known, { group, cloudfleet: false });
    return waitingOn(pod, { reason: because('scale-up-refused'), explain: () => verdict });
  }
  const facts = {
    group: name && group,
    message: gist(errors.findLast(({ message }) => message)?.message),
    neverJoined: recorded?.neverJoined ?? 0,
  };
  return because('scale-up-failing', facts, { root: group });
}

/** It asks again whenever a node fails to come or to take the pod, so the latest try is never old. */
function explainTries(pod: Pod, events: Event[], groups: string[], snapshot: Snapshot): Blocker {
  const tries = events.filter(({ reason }) => reason !== 'NotTriggerScaleUp');
  const since = firstSeen(tries);
  const node = nodesSince(Date.parse(since ?? ''), snapshot.list(Nodes)).find((each) =>
    selectsNode(pod.spec, each),
  );
  const names = groups.map(shortName);
  const facts = {
    groups: names,
    failure: gist(tries.find(({ reason }) => reason === 'FailedScaleUp')?.message),
    node: node?.metadata.name,
    obstacles: node ? obstaclesOn(pod, node, snapshot).map(({ text }) => text) : [],
    kubelet: node && !isReady(node) ? gist(conditionOf(node, 'Ready')?.message) : undefined,
    unregistered: statusOf(snapshot).groups.some(
      ({ name, neverJoined }) => neverJoined > 0 && names.includes(name),
    ),
  };
  return because('scale-up-under-way', facts, { since, root: groups.join() });
}

export const GROUP_LIMIT = 'max node group size reached';

export function sizeLimitReached(limits: string[], snapshot: Snapshot): Blocker {
  const full = limits.includes(GROUP_LIMIT) ? statusOf(snapshot).groups.filter(isAtMaximum) : [];
  const sizes = full.map(({ name, size, maxSize }) => `${name} has ${size} of ${maxSize} nodes`);
  return because('node-group-at-maximum', { limits, sizes }, { root: limits.sort().join() });
}

/** Newest first. */
export function scaleUpEventsOf(pod: Pod, snapshot: Snapshot): Event[] {
  return eventsOf(pod, snapshot).filter(({ reason = '' }) => reason.endsWith('ScaleUp'));
}

/** What the autoscaler has told the pod. */
export function explainScaleUp(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const events = scaleUpEventsOf(pod, snapshot);
  const [latest] = events;
  const stopped = explainStoppedAutoscaler(snapshot);
  if (stopped && suitsSomeGroup(pod, snapshot)) return stopped;
  if (!latest) return undefined;
  const triggered = events.find(({ reason }) => reason === 'TriggeredScaleUp');
  const groups = groupsIn(triggered);
  const failure =
    events.find(({ reason }) => reason === 'FailedScaleUp') ??
    snapshot
      .memo(failures)
      .find(
        ({ message = '' }) =>
          groups.length === 0 || groups.some((group) => message.split(/[\s:,]+/).includes(group)),
      );
  const { message = '' } = latest;

  if (latest === triggered) {
    const hasFailed = failure && lastSeen(failure) >= Date.parse(firstSeen([latest]) ?? '');
    return hasFailed
      ? explainFailure(pod, failure, groups, snapshot)
      : explainTries(pod, events, groups, snapshot);
  }
  if (latest === failure || BACKING_OFF.test(message))
    return explainFailure(pod, failure, groups, snapshot);

  const limits = [...new Set(message.match(SIZE_LIMIT))];
  const isLimited = limits.length > 0 && suitsSomeGroup(pod, snapshot);
  return isLimited ? sizeLimitReached(limits, snapshot) : undefined;
}

/** The autoscaler has tried every group, and none would make a node that the pod fits. */
export function explainUnhelpfulGroups(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const event = eventsOf(pod, snapshot).find(({ reason }) => reason === 'NotTriggerScaleUp');
  const words = /^pod didn't trigger scale-up(?: \(([^)]*)\))?:? ?(.*)/s.exec(event?.message ?? '');
  if (!words) return undefined;
  const reasons = words[2] || words[1] || '';
  return because('no-node-group-helps', { reasons: clip(reasons, QUOTED_LENGTH) });
}
