import { conditionOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { isPastDeadline } from '../deletions/dead-node.ts';

export const MACHINE_CONFIG_NAMESPACE = 'openshift-machine-config-operator';
/** During a rollout some pod is always starting. One that has been at it this long is the holdup. */
const SLOW_POD = 10 * MINUTE;

/** The pod that has been out of action for longest, if that is longer than a rollout explains. */
export function slowestOf(pods: readonly Pod[], snapshot: Snapshot): Pod | undefined {
  const downAt = (pod: Pod): number =>
    Date.parse(
      pod.metadata.deletionTimestamp ??
        conditionOf(pod, 'Ready')?.lastTransitionTime ??
        pod.metadata.creationTimestamp ??
        '',
    );
  return pods
    .filter((pod) => !isFinished(pod) && (!isReady(pod) || isPastDeadline(pod, snapshot)))
    .filter((pod) => snapshot.now - downAt(pod) >= SLOW_POD)
    .sort((a, b) => downAt(a) - downAt(b) || (a.metadata.name < b.metadata.name ? -1 : 1))[0];
}

/** The pods that carry an upgrade out: their namespace, and the start of their names. */
const AGENTS = {
  'cluster-version operator': ['openshift-cluster-version', 'cluster-version-operator-'],
  'release download': ['openshift-cluster-version', 'version-'],
  'machine-config controller': [MACHINE_CONFIG_NAMESPACE, 'machine-config-controller-'],
  'machine-config daemon': [MACHINE_CONFIG_NAMESPACE, 'machine-config-daemon-'],
} as const;

/** Such a pod reports the upgrade's faults, so when it is down itself nothing is reported. */
export function waitingOnAgent(
  agent: keyof typeof AGENTS,
  snapshot: Snapshot,
  nodeName?: string,
): Blocker | undefined {
  const [namespace, prefix] = AGENTS[agent];
  const pods = snapshot
    .list(Pods, namespace)
    .filter(({ metadata }) => metadata.name.startsWith(prefix))
    .filter(({ spec }) => nodeName === undefined || spec.nodeName === nodeName);
  const pod = pods.some(isReady) ? undefined : slowestOf(pods, snapshot);
  if (!pod) return undefined;
  const facts = { agent, pod: pod.metadata.name, podNs: namespace };
  return waitingOn(pod, { reason: because('upgrade-agent-down', facts) });
}
