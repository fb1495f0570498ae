/** A pod that cluster-autoscaler has told nothing: it passes the pod over, or the events are gone. */
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { hindranceOf, isAtMaximum, statusOf } from './autoscaler-status.ts';
import {
  explainFailure,
  GROUP_LIMIT,
  scaleUpEventsOf,
  sizeLimitReached,
  suitsSomeGroup,
} from './cluster-autoscaler.ts';
import { hasClusterAutoscaler, isScaledToZero } from './controller.ts';
import { waitingSince } from './waiting-since.ts';

/** The default of `--expendable-pods-priority-cutoff`. Arguments can hold secrets, and are not read. */
const PRIORITY_CUTOFF = -10;
/** It writes its status every 10 seconds, and a loop over a large cluster can take minutes. */
const WRITES_WITHIN_MS = 10 * MINUTE;

function isExpendable({ spec }: Pod): boolean {
  return (spec.priority ?? 0) < PRIORITY_CUTOFF;
}

/** A dump's present is uncertain, so there the status must be older than the pod's wait. */
function hasStoppedWriting(pod: Pod, snapshot: Snapshot): boolean {
  const due = snapshot.origin === 'live' ? snapshot.now : waitingSince(pod, snapshot);
  return due - statusOf(snapshot).writtenAt > WRITES_WITHIN_MS;
}

/** The status does not say which group suits a pod, so it gives the root only if none can grow. */
export function explainFromStatus(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const { groups, isHalted } = statusOf(snapshot);
  const isHeeded = !isHalted && !isExpendable(pod) && scaleUpEventsOf(pod, snapshot).length === 0;
  if (!isHeeded || groups.length === 0 || hasStoppedWriting(pod, snapshot)) return undefined;
  // A group counts the machines that it has asked for, so one at its maximum may still be growing.
  const isStopped = groups.every(
    (group) => group.isBackingOff || (isAtMaximum(group) && !group.isGrowing),
  );
  if (!isStopped || !suitsSomeGroup(pod, snapshot)) return undefined;
  return groups.some(({ isBackingOff }) => isBackingOff)
    ? explainFailure(pod, undefined, [], snapshot)
    : sizeLimitReached([GROUP_LIMIT], snapshot);
}

/** What is to be said of the autoscaler before the nodes are blamed. It may only need its time. */
export function explainSilence(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  if (scaleUpEventsOf(pod, snapshot).length > 0) return undefined;
  const scaledToZero = isScaledToZero('cluster-autoscaler', snapshot);
  if (!hasClusterAutoscaler(snapshot) && !scaledToZero) return undefined;
  if (scaledToZero || hasStoppedWriting(pod, snapshot))
    return because('autoscaler-not-running', { scaledToZero });

  const since = new Date(waitingSince(pod, snapshot)).toISOString();
  const { priority = 0, priorityClassName } = pod.spec;
  if (isExpendable(pod)) {
    const facts = { priority, priorityClassName, cutoff: PRIORITY_CUTOFF };
    // Such a Job is meant to wait for room that others leave.
    const isJob = controllerOf(pod)?.kind === 'Job';
    return because('below-priority-cutoff', facts, { since: isJob ? since : undefined });
  }

  const { groups, isHalted } = statusOf(snapshot);
  // Many clusters keep a group of fixed size, which is always at its maximum.
  const group =
    groups.find(({ isBackingOff, neverJoined }) => isBackingOff || neverJoined > 0) ??
    groups.find(isAtMaximum);
  const facts = {
    isHalted,
    priority,
    hindrance: group && hindranceOf(group),
    error: gist(group?.error?.message),
  };
  return because('autoscaler-silent', facts, { since });
}
