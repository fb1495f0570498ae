import { namesOf } from '../../cluster/objects/object.ts';
import { otherKind } from '../../cluster/objects/other.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { MINUTE } from '../../text/duration.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { eventsOf, lastSeen } from '../indexes.ts';
import { isSidecar } from '../scheduling/requests.ts';
import { explainBypassedClaim, explainClaimHeldElsewhere } from './claims.ts';
import { containerOf, statusesOf } from './containers.ts';
import { explainImagePull, PULL_FAILURES } from './image-pull.ts';
import { failingNetworkPluginOn } from './node-agents.ts';

const CREATE_FAILURES = new Set(['CreateContainerConfigError', 'CreateContainerError']);

/** A container that the kubelet has tried to make, and cannot. */
export function explainUncreatedContainer(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  for (const status of statusesOf(pod)) {
    const { reason = '', message = '' } = status.state?.waiting ?? {};
    if (PULL_FAILURES.has(reason)) return explainImagePull(pod, status, snapshot);
    if (!CREATE_FAILURES.has(reason)) continue;
    const facts = { container: status.name, reason, said: gist(message) };
    return missingConfigIn(message, pod) ?? because('container-not-created', facts);
  }
  return undefined;
}

function missingConfig(pod: Pod, configKind: string, config: string, key?: string): Blocker {
  const root = `${configKind}/${pod.metadata.namespace}/${config}`;
  return because('config-missing', { configKind, config, key }, { root });
}

function missingConfigIn(message: string, pod: Pod): Blocker | undefined {
  const [, key, kind, holder] =
    /couldn't find key (\S+) in (\w+) [^/\s]+\/(\S+)/.exec(message) ?? [];
  if (kind && holder) return missingConfig(pod, kind, holder, key);
  const [, word, name] = /\b(configmap|secret)s? "([^"]+)" not found/.exec(message) ?? [];
  return name ? missingConfig(pod, word === 'secret' ? 'Secret' : 'ConfigMap', name) : undefined;
}

/** A scheduled pod whose containers say nothing but that they are being made. */
export function explainSlowStart(pod: Pod, snapshot: Snapshot): Blocker {
  const since = pod.status.conditions
    .map(({ lastTransitionTime = '' }) => lastTransitionTime)
    .sort()
    .at(-1);
  const node = pod.spec.nodeName;
  const running = pod.status.initContainerStatuses.findLast(
    ({ state }) => state && !state.waiting && !state.terminated,
  );
  const container = running && containerOf(pod, running);
  if (container && !(isSidecar(container) && running.ready))
    return because('init-container-running', { container: container.name }, { since });

  const newest = eventsOf(pod, snapshot).find(({ reason }) => reason !== 'Scheduled');
  if (newest?.reason === 'Pulling')
    return because('image-pulling', { node, said: newest.message }, { since });
  return (
    explainBypassedClaim(pod, snapshot) ??
    explainSetUpFailure(pod, snapshot) ??
    explainAbsentConfig(pod, snapshot) ??
    explainClaimHeldElsewhere(pod, snapshot) ??
    intoNetworkPlugin(pod, because('pod-starting', { node }, { since, root: node }), snapshot)
  );
}

function intoNetworkPlugin({ spec }: Pod, reason: Blocker, snapshot: Snapshot): Blocker {
  const plugin = !spec.hostNetwork && failingNetworkPluginOn(spec.nodeName ?? '', snapshot);
  return plugin ? waitingOn(plugin, { reason }) : reason;
}

/** The kubelet repeats a failure every two minutes or so, and its events are thinned to one in five. */
const SUPERSEDED_MS = 15 * MINUTE;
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

function explainSetUpFailure(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const events = eventsOf(pod, snapshot);
  const latest = events[0] ? lastSeen(events[0]) : 0;
  const current = events.filter((event) => latest - lastSeen(event) < SUPERSEDED_MS);
  const messagesOf = (...reasons: string[]): string[] =>
    current
      .filter(({ reason = '' }) => reasons.includes(reason))
      .map(({ message = '' }) => message);
  const node = pod.spec.nodeName;

  // The sandbox is made only once every volume is mounted.
  const [sandbox] = messagesOf('FailedCreatePodSandBox', 'NetworkNotReady');
  if (sandbox) return intoNetworkPlugin(pod, explainSandbox(sandbox, node), snapshot);

  const volumes = messagesOf('FailedAttachVolume', 'FailedMount', 'FailedMapVolume');
  // The kubelet's summary that it timed out accompanies the error that says why.
  const message =
    volumes.find((text) => !text.startsWith('Unable to attach or mount')) ?? volumes[0];
  if (message === undefined) return undefined;
  const volume = /for volume "([^"]+)"/.exec(message)?.[1];
  if (/^(Multi-Attach error|Waiting for detach)/.test(message)) {
    const holder = /used by pod\(s\) (.+)/.exec(message)?.[1];
    return because('multi-attach-reported', { node, volume, holder }, { root: volume });
  }
  return (
    missingConfigIn(message, pod) ?? because('mount-failing', { node, volume, said: gist(message) })
  );
}

/** For a dump without events. A live kubelet keeps reporting, so Secrets need never be listed. */
function explainAbsentConfig(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  if (snapshot.origin === 'live') return undefined;
  for (const { configMap, secret } of pod.spec.volumes) {
    const name = configMap?.name ?? secret?.secretName;
    if (!name || (configMap ?? secret)?.optional) continue;
    const kind = configMap ? 'ConfigMap' : 'Secret';
    const others = namesOf(snapshot.list(otherKind('', kind), pod.metadata.namespace));
    if (others.length > 0 && !others.includes(name)) return missingConfig(pod, kind, name);
  }
  return undefined;
}
