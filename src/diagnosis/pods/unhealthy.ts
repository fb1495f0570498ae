import { conditionOf } from '../../cluster/objects/object.ts';
import type { ContainerStatus, Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { containerOf, statusesOf } from './containers.ts';

/** The kubelet forgets a container's crashes once it has run this long. */
const BACK_OFF_RESET_MS = 10 * MINUTE;

/** A looping container shows CrashLoopBackOff only between its tries. */
function isLooping(status: ContainerStatus, now: number): boolean {
  const { ready, state, lastState, restartCount = 0 } = status;
  if (ready || state?.terminated?.exitCode === 0) return false;
  if (/^(CrashLoopBackOff|RunContainerError)$/.test(state?.waiting?.reason ?? '')) return true;
  const ended = Date.parse((state?.terminated ?? lastState?.terminated)?.finishedAt ?? '');
  return restartCount >= 2 && now - ended < BACK_OFF_RESET_MS;
}

function probeFailure(pod: Pod, probes: RegExp, snapshot: Snapshot): string | undefined {
  return eventsOf(pod, snapshot).find(
    ({ reason, message = '' }) => reason === 'Unhealthy' && probes.test(message),
  )?.message;
}

export function explainCrashLoop(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const status = statusesOf(pod).find((candidate) => isLooping(candidate, snapshot.now));
  if (!status) return undefined;
  const { exitCode, reason, message } =
    status.state?.terminated ?? status.lastState?.terminated ?? {};
  const facts = {
    container: status.name,
    isInit: pod.status.initContainerStatuses.includes(status),
    restarts: status.restartCount ?? 0,
    exitCode,
  };
  if (reason === 'OOMKilled') {
    const limit = containerOf(pod, status)?.resources.limits.memory;
    return because('container-out-of-memory', { ...facts, limit });
  }
  // Any other termination message is the application's own output, which may hold secrets.
  const fromRuntime = reason === 'StartError' || reason === 'ContainerCannotRun';
  const said =
    fromRuntime && message ? gist(message) : probeFailure(pod, /^(Liveness|Startup)/, snapshot);
  return because('container-crashing', { ...facts, said });
}

export function explainUnready(pod: Pod, snapshot: Snapshot): Blocker {
  const { reason, message, lastTransitionTime: since } = conditionOf(pod, 'Ready') ?? {};
  if (reason === 'ReadinessGatesNotReady')
    return because('readiness-gate-closed', { said: message }, { since });
  const containers = statusesOf(pod)
    .filter(({ ready, state }) => !ready && !state?.terminated)
    .map(({ name }) => name);
  const said = probeFailure(pod, /^(Readiness|Startup)/, snapshot);
  return because('pod-unready', { containers, said }, { since });
}
