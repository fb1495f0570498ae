import { timestamp, withConditions, type Fields, type KubeObject } from './objects.ts';
import type { Fate } from './pod-behaviour.ts';

/** By this many restarts, a kubelet's back-off has reached its five minutes. */
const CRASHES = 6;
const KILLED = 137;

/** The status that a kubelet would write, given the fate of each container in turn. */
export function statusOf(pod: KubeObject, fates: Fate[]): Fields {
  const containers = fates.map((fate, index) =>
    containerStatus(pod.spec.containers[index], fateFields(fate)),
  );
  const waiting = fates.some(({ is }) => is === 'waiting');
  const completed = fates.every(({ is }) => is === 'completed');
  return podStatus(pod, waiting ? 'Pending' : completed ? 'Succeeded' : 'Running', containers);
}

/** The last status of a pod that was deleted before it finished. */
export function stoppedStatusOf(pod: KubeObject): Fields {
  const containers = pod.spec.containers.map((container: Fields) =>
    containerStatus(container, { state: terminated(KILLED) }),
  );
  return podStatus(pod, 'Failed', containers);
}

/** What matters in a status, without its times: equal summaries need no write. */
export function summaryOf({ phase, conditions = [], containerStatuses = [] }: Fields): string {
  return JSON.stringify([
    phase,
    conditions.find(({ type }: Fields) => type === 'Ready')?.status,
    containerStatuses.map(({ image, ready, state }: Fields) => [
      image,
      ready,
      state?.waiting?.reason,
      state?.waiting?.message,
    ]),
  ]);
}

function podStatus(pod: KubeObject, phase: string, containerStatuses: Fields[]): Fields {
  const readiness = readinessOf(phase, containerStatuses);
  return {
    phase,
    startTime: pod.status.startTime ?? timestamp(),
    containerStatuses,
    conditions: withConditions(
      pod,
      { type: 'Initialized', status: 'True' },
      { type: 'Ready', ...readiness },
      { type: 'ContainersReady', ...readiness },
      { type: 'PodScheduled', status: 'True' },
    ),
  };
}

function readinessOf(phase: string, containers: Fields[]): Fields {
  if (phase === 'Succeeded') return { status: 'False', reason: 'PodCompleted' };
  if (phase === 'Failed') return { status: 'False', reason: 'PodFailed' };
  const unready = containers.filter(({ ready }) => !ready).map(({ name }) => name);
  if (unready.length === 0) return { status: 'True' };
  const message = `containers with unready status: [${unready.join(' ')}]`;
  return { status: 'False', reason: 'ContainersNotReady', message };
}

function containerStatus({ name, image }: Fields, fields: Fields): Fields {
  return { name, image, imageID: '', ready: false, started: false, restartCount: 0, ...fields };
}

function fateFields(fate: Fate): Fields {
  switch (fate.is) {
    case 'ready':
    case 'unready':
      return {
        ready: fate.is === 'ready',
        started: true,
        state: { running: { startedAt: timestamp() } },
      };
    case 'completed':
      return { state: terminated(0) };
    case 'waiting':
    case 'crashing': {
      const state = { waiting: { reason: fate.reason, message: fate.message } };
      return fate.is === 'waiting'
        ? { state }
        : { state, restartCount: CRASHES, lastState: terminated(1) };
    }
  }
}

function terminated(exitCode: number): Fields {
  const reason = exitCode === 0 ? 'Completed' : 'Error';
  return { terminated: { exitCode, reason, startedAt: timestamp(), finishedAt: timestamp() } };
}
