import { failedWith, type Client } from './client.ts';
import { isTrue, timestamp, type Fields, type KubeObject } from './objects.ts';
import { behaviourOf, fateOf, type Behaviour, type Fate, type Warning } from './pod-behaviour.ts';
import { statusOf, stoppedStatusOf, summaryOf } from './pod-status.ts';
import { forEach, type Seen, type Simulator } from './simulator.ts';

/** Stands in for the kubelet of every Ready node. Pods on any other node are left as they are. */
export function kubelet(): Simulator {
  const warned = new Set<string>();

  async function warnOnce(client: Client, pod: KubeObject, warning: Warning): Promise<void> {
    const key = `${pod.metadata.uid} ${warning.message}`;
    if (warned.has(key)) return;
    await client.create(eventAbout(pod, warning)).catch((error: unknown) => {
      // A namespace that is being deleted takes no new events.
      if (!failedWith(error, 403)) throw error;
    });
    warned.add(key);
  }

  async function run(client: Client, pod: KubeObject, seen: Seen): Promise<void> {
    const fates: Fate[] = pod.spec.containers.map((container: Fields) =>
      fateOf(pod, container, seen),
    );
    for (const fate of fates) {
      if ('warning' in fate) await warnOnce(client, pod, fate.warning);
    }
    const status = statusOf(pod, fates);
    if (summaryOf(status) === summaryOf(pod.status)) return;
    await client.patchStatus(pod, status, pod.metadata.resourceVersion);
  }

  async function stop(client: Client, pod: KubeObject): Promise<void> {
    const { uid, resourceVersion, deletionGracePeriodSeconds } = pod.metadata;
    if (behaves(pod, 'will-not-stop')) {
      const message = `error killing pod: failed to "KillContainer" for "${pod.spec.containers[0].name}" with KillContainerError: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"`;
      return warnOnce(client, pod, { reason: 'FailedKillPod', message });
    }
    if (!hasEnded(pod)) await client.patchStatus(pod, stoppedStatusOf(pod), resourceVersion);
    // At zero the stop is confirmed already, and only a finalizer holds the pod.
    if (deletionGracePeriodSeconds === 0) return;
    await client.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } });
  }

  return {
    name: 'kubelet',
    watch: { Pod: 'v1', Node: 'v1', ConfigMap: 'v1', Secret: 'v1' },
    reconcile(seen, client) {
      const readyNodes = seen('Node').filter((node) => isTrue(node, 'Ready'));
      const names = new Set(readyNodes.map(({ metadata }) => metadata.name));
      const pods = seen('Pod').filter(
        (pod) => names.has(pod.spec.nodeName) && !behaves(pod, 'untouched'),
      );
      return forEach(pods, async (pod) => {
        if (pod.metadata.deletionTimestamp) await stop(client, pod);
        else if (!hasEnded(pod)) await run(client, pod, seen);
      });
    },
  };
}

function behaves(pod: KubeObject, behaviour: Behaviour): boolean {
  return pod.spec.containers.some((container: Fields) => behaviourOf(pod, container) === behaviour);
}

function hasEnded(pod: KubeObject): boolean {
  return pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';
}

function eventAbout(pod: KubeObject, warning: Warning): KubeObject {
  const { name, namespace, uid } = pod.metadata;
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { generateName: `${name}-`, namespace },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    source: { component: 'kubelet', host: pod.spec.nodeName },
    type: 'Warning',
    count: 1,
    firstTimestamp: timestamp(),
    lastTimestamp: timestamp(),
    ...warning,
  };
}
