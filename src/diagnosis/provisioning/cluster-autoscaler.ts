import { type Event, Events } from '../../cluster/objects/event.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isReady } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { clip } from '../../text/phrases.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf, lastSeen } from '../indexes.ts';
import { amountsOf } from '../quantity.ts';
import { obstaclesOn } from '../scheduling/fit.ts';
import { selectsNode } from '../scheduling/node-labels.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import { untolerated } from '../scheduling/taints.ts';
import { explainStoppedAutoscaler } from './controller.ts';
import { holds } from './machines.ts';
import { explainProviderError, faultIn } from './provider-errors.ts';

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

function firstSeen({ firstTimestamp, eventTime, metadata }: Event): string | undefined {
  return firstTimestamp ?? eventTime ?? metadata.creationTimestamp;
}

/** `pod triggered scale-up: [{workers 3->4 (max: 10)}]` */
function groupsIn(event: Event | undefined): string[] {
  return [...(event?.message ?? '').matchAll(/\{(\S+) \d+->\d+/g)].map(([, group = '']) => group);
}

/** A group at its maximum is counted before it is tried, even if its nodes could never take the pod. */
function suitsSomeGroup(pod: Pod, snapshot: Snapshot): boolean {
  const nodes = snapshot.list(Nodes);
  const requests = effectiveRequests(pod.spec);
  return (
    nodes.length === 0 ||
    nodes.some(
      (node) =>
        selectsNode(pod.spec, node) &&
        untolerated(pod.spec, node.spec.taints).length === 0 &&
        holds(amountsOf(node.status.allocatable), requests),
    )
  );
}

function explainFailure(failure: Event | undefined, groups: string[], fallback: string): Blocker {
  const message = failure?.message ?? fallback;
  const name = groups[0] ?? /for group (\S+?):? /.exec(message)?.[1];
  const group = name ? `node group ${name.split('/').at(-1)}` : 'cluster-autoscaler';
  return faultIn({ message })
    ? explainProviderError({ message }, { group, cloudfleet: false })
    : because('scale-up-failing', { message }, { root: group });
}

/** It asks again whenever a node fails to come or to take the pod, so the latest try is never old. */
function explainTries(pod: Pod, events: Event[], groups: string[], snapshot: Snapshot): Blocker {
  const tries = events.filter(({ reason }) => reason !== 'NotTriggerScaleUp');
  const [since] = tries.flatMap((event) => firstSeen(event) ?? []).sort();
  // The oldest of the new nodes has had the most time to become usable.
  const [node] = snapshot
    .list(Nodes)
    .filter((each) => since && joinedAt(each) > Date.parse(since) && selectsNode(pod.spec, each))
    .sort((a, b) => joinedAt(a) - joinedAt(b));
  const facts = {
    groups,
    failure: gist(tries.find(({ reason }) => reason === 'FailedScaleUp')?.message),
    node: node?.metadata.name,
    obstacles: node ? obstaclesOn(pod, node, snapshot).map(({ text }) => text) : [],
    kubelet: node && !isReady(node) ? gist(conditionOf(node, 'Ready')?.message) : undefined,
  };
  return because('scale-up-under-way', facts, { since, root: groups.join() });
}

function joinedAt({ metadata }: Node): number {
  return Date.parse(metadata.creationTimestamp ?? '');
}

/** cluster-autoscaler keeps no objects in the cluster, so its events are the only evidence. */
export function explainScaleUp(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const events = eventsOf(pod, snapshot).filter(({ reason = '' }) => reason.endsWith('ScaleUp'));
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
          groups.length === 0 || groups.some((group) => message.includes(group)),
      );
  const { message = '' } = latest;

  if (latest === triggered) {
    if (failure && lastSeen(failure) >= Date.parse(firstSeen(latest) ?? ''))
      return explainFailure(failure, groups, message);
    return explainTries(pod, events, groups, snapshot);
  }
  if (latest === failure || BACKING_OFF.test(message))
    return explainFailure(failure, groups, message);

  const limits = [...new Set(message.match(SIZE_LIMIT))];
  if (limits.length === 0 || !suitsSomeGroup(pod, snapshot)) return undefined;
  return because('node-group-at-maximum', { limits, message }, { root: limits.sort().join() });
}

/** The autoscaler has tried every group, and none would make a node that the pod fits. */
export function explainUnhelpfulGroups(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const event = eventsOf(pod, snapshot).find(({ reason }) => reason === 'NotTriggerScaleUp');
  const words = /^pod didn't trigger scale-up(?: \(([^)]*)\))?:? ?(.*)/s.exec(event?.message ?? '');
  if (!words) return undefined;
  const reasons = words[2] || words[1] || '';
  return because('no-node-group-helps', { reasons: clip(reasons, QUOTED_LENGTH) });
}
