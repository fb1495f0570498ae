import { isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import { type ServiceReference, Services } from '../../cluster/objects/service.ts';
import { Deployments, StatefulSets, type Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { seesInto } from '../dump-scope.ts';
import { selects } from '../selectors.ts';

/** The pods behind a webhook, an aggregated API or a finalizer. */
export interface Backend {
  state: 'up' | 'gone' | 'scaled-down' | 'no-pods' | 'unready' | 'unknown';
  workload?: Workload;
  unready?: Pod;
}

export function serversIn(namespace: string | undefined, snapshot: Snapshot): Workload[] {
  return [...snapshot.list(Deployments, namespace), ...snapshot.list(StatefulSets, namespace)];
}

function stateOf(pods: readonly Pod[], workload: Workload | undefined, sees: boolean): Backend {
  const serving = pods.filter((pod) => !pod.metadata.deletionTimestamp && !isFinished(pod));
  if (serving.some(isReady)) return { state: 'up', workload };
  if (workload?.spec.replicas === 0) return { state: 'scaled-down', workload };
  if (serving[0]) return { state: 'unready', workload, unready: serving[0] };
  if (workload?.status.readyReplicas) return { state: 'up', workload };
  return { state: sees ? 'no-pods' : 'unknown', workload };
}

export function backendOfService(
  { namespace, name }: ServiceReference,
  snapshot: Snapshot,
): Backend {
  const isCovered = seesInto(namespace, snapshot);
  const service = snapshot.get(Services, name, namespace);
  if (!service) return { state: isCovered && snapshot.sees(Services) ? 'gone' : 'unknown' };

  const selector = { matchLabels: service.spec.selector, matchExpressions: [] };
  // Without a selector, the endpoints are kept by hand and need not be pods.
  if (Object.keys(selector.matchLabels).length === 0) return { state: 'unknown' };
  return stateOf(
    snapshot.list(Pods, namespace).filter((pod) => selects(selector, pod.metadata.labels)),
    serversIn(namespace, snapshot).find(({ spec }) =>
      selects(selector, spec.template.metadata.labels),
    ),
    isCovered && snapshot.sees(Pods),
  );
}

export function backendOfWorkload(workload: Workload, snapshot: Snapshot): Backend {
  const pods = snapshot
    .list(Pods, workload.metadata.namespace)
    .filter((pod) => selects(workload.spec.selector, pod.metadata.labels));
  return stateOf(pods, workload, snapshot.sees(Pods));
}

export function isBroken({ state }: Backend): boolean {
  return state !== 'up' && state !== 'unknown';
}

const PROBLEMS: Partial<Record<Backend['state'], string>> = {
  gone: 'no longer exists',
  'scaled-down': 'is scaled to 0',
  'no-pods': 'has no pods',
  unready: 'has no ready pod',
};

/** `problem` completes a sentence about the Service or workload. */
export function backendFacts({ state, workload }: Backend): Facts {
  return {
    backend: state,
    problem: PROBLEMS[state],
    server: workload && `${workload.kind.toLowerCase()}/${workload.metadata.name}`,
    serverNs: workload?.metadata.namespace,
  };
}

/** Goes on to why the back end is down, where there is a pod or a workload to ask. */
export function intoBackend({ state, unready, workload }: Backend, reason: Blocker): Blocker {
  const next = unready ?? (state === 'no-pods' ? workload : undefined);
  return next ? waitingOn(next, { reason }) : reason;
}
