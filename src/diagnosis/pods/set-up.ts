/** What a kubelet does before the first container: volumes, then the sandbox and its network. */
import type { Event } from '../../cluster/objects/event.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { eventsOf, lastSeen } from '../indexes.ts';
import { missingConfigIn } from './missing-config.ts';
import { failingNetworkPluginOn } from './node-agents.ts';
import { afterHolder, whileNew } from './room-coming.ts';

export function intoNetworkPlugin({ spec }: Pod, reason: Blocker, snapshot: Snapshot): Blocker {
  const plugin = !spec.hostNetwork && failingNetworkPluginOn(spec.nodeName ?? '', snapshot);
  if (!plugin) return reason;
  const facts = { ...reason.facts, pluginFails: true };
  return waitingOn(plugin, { reason: { ...reason, facts } });
}

/** The kubelet repeats a failure every two minutes or so, and its events are thinned to one in five. */
const SUPERSEDED_MS = 15 * MINUTE;
const LOOPING_TRIES = 10;
/** The kubelet's summary that it timed out, and a driver's word that an earlier call is still open. */
const BESIDE_THE_ERROR = /^Unable to attach or mount|code = Aborted/;
const NO_ADDRESS =
  /failed to assign an IP|no IP addresses available|no (available|free) (IP|address)|range is full|no more free|IPAM.*exhaust/i;
/** What one try leaves behind or runs into. Any other fault awaits the next pod too. */
const OF_ONE_SANDBOX = /is reserved for|already (exists|in use)|file exists|deadline exceeded/i;

function explainSandbox(message: string, node: string | undefined): Blocker {
  const facts = { node, said: gist(message) };
  if (NO_ADDRESS.test(message)) return because('no-pod-address', facts, { root: 'addresses' });
  const root = message.slice(message.lastIndexOf(': ') + 1).replaceAll(/\S*\d\S*/g, '');
  return because('sandbox-failing', { ...facts, mayPass: OF_ONE_SANDBOX.test(message) }, { root });
}

/** When the pod last had an image ready, which comes after all set-up. */
export function lastPulled(pod: Pod, snapshot: Snapshot): number {
  const pulled = eventsOf(pod, snapshot).find(({ reason }) => reason === 'Pulled');
  return pulled ? lastSeen(pulled) : 0;
}

/** Without the failures that the kubelet has since got past. */
function currentEventsOf(pod: Pod, snapshot: Snapshot): Event[] {
  const events = eventsOf(pod, snapshot);
  const newest = events[0] ? lastSeen(events[0]) : 0;
  // Each new try at a sandbox begins with this event, and the thinning drops the error that follows it.
  const recent = events[0]?.reason === 'SandboxChanged' ? 0 : newest - SUPERSEDED_MS;
  const start = Math.max(recent, lastPulled(pod, snapshot));
  const node = snapshot.get(Nodes, pod.spec.nodeName);
  const ready = node && conditionOf(node, 'Ready');
  const readyAt = (ready?.status === 'True' && Date.parse(ready.lastTransitionTime ?? '')) || 0;
  return events.filter(
    (event) =>
      lastSeen(event) >= start && (event.reason !== 'NetworkNotReady' || lastSeen(event) > readyAt),
  );
}

/** A reboot changes a sandbox once. */
function isSandboxLoop({ reason, count = 1 }: Event): boolean {
  return reason === 'SandboxChanged' && count >= LOOPING_TRIES;
}

/** A new node's DaemonSets start all at once, and some fail until another has installed a runtime. */
function amongFirstAgents(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const node = snapshot.get(Nodes, pod.spec.nodeName);
  const isAgent = controllerOf(pod)?.kind === 'DaemonSet';
  return node && isAgent ? whileNew('node-being-set-up', node, snapshot) : undefined;
}

export function explainSetUpFailure(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const events = currentEventsOf(pod, snapshot);
  const messagesOf = (...reasons: string[]): string[] =>
    events.filter(({ reason = '' }) => reasons.includes(reason)).map(({ message = '' }) => message);
  const node = pod.spec.nodeName;

  // The sandbox is made only once every volume is mounted.
  const sandbox =
    messagesOf('FailedCreatePodSandBox', 'NetworkNotReady')[0] ??
    events.find(isSandboxLoop)?.message;
  if (sandbox) {
    const failure = intoNetworkPlugin(pod, explainSandbox(sandbox, node), snapshot);
    const reason = amongFirstAgents(pod, snapshot);
    return reason ? waitingOn(pod, { reason, explain: () => failure }) : failure;
  }
  if (messagesOf('VolumePermissionChangeInProgress').length > 0)
    return because('volume-ownership-changing', { node });

  const volumes = messagesOf('FailedAttachVolume', 'FailedMount', 'FailedMapVolume');
  const volume =
    volumes.find((text) => !BESIDE_THE_ERROR.test(text)) ??
    volumes.find((text) => text.includes('rpc error')) ??
    volumes[0];
  if (volume !== undefined) return explainVolume(volume, pod, snapshot);

  const [other] = messagesOf('FailedCreatePodContainer', 'FailedPrepareDynamicResources', 'Failed');
  return other ? because('set-up-failing', { node, said: gist(other) }, { root: node }) : undefined;
}

function explainVolume(message: string, pod: Pod, snapshot: Snapshot): Blocker {
  const node = pod.spec.nodeName;
  const volume = /for volume "([^"]+)"/.exec(message)?.[1];
  if (/^(Multi-Attach error|Waiting for detach)/.test(message)) {
    const holder = /used by pod\(s\) (.+)/.exec(message)?.[1];
    const held = because('multi-attach-reported', { node, volume, holder }, { root: volume });
    return afterHolder(pod, snapshot.get(Pods, holder, pod.metadata.namespace), held);
  }
  return (
    missingConfigIn(message, pod) ?? because('mount-failing', { node, volume, said: gist(message) })
  );
}
