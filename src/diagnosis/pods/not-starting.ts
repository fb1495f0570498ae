import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { latest } from '../moments.ts';
import { isSidecar } from '../scheduling/requests.ts';
import { explainBypassedClaim, explainClaimHeldElsewhere } from './claims.ts';
import { containerOf, statusesOf } from './containers.ts';
import { explainImagePull, PULL_FAILURES } from './image-pull.ts';
import { explainAbsentConfig, missingConfigIn } from './missing-config.ts';
import { explainSetUpFailure, intoNetworkPlugin, lastPulled } from './set-up.ts';

const CREATE_FAILURES = new Set(['CreateContainerConfigError', 'CreateContainerError']);
/** Only its name tells an init container that works for hours from one that waits in vain. */
const MOVES_DATA =
  /^(?!.*wait).*(restor|recover|download|clone|import|snapshot|basebackup|storage-initializer)/;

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

/** A scheduled pod whose containers say nothing but that they are being made. */
export function explainSlowStart(pod: Pod, snapshot: Snapshot): Blocker {
  const since = latest(pod.status.conditions.map(({ lastTransitionTime }) => lastTransitionTime));
  const node = pod.spec.nodeName;
  const running = pod.status.initContainerStatuses.findLast(
    ({ state }) => state && !state.waiting && !state.terminated,
  );
  const container = running && containerOf(pod, running);
  if (container && !(isSidecar(container) && running.ready)) {
    const { name } = container;
    const cause = MOVES_DATA.test(name) ? 'init-container-loading' : 'init-container-running';
    return because(cause, { container: name }, { since });
  }

  const newest = eventsOf(pod, snapshot).find(({ reason }) => reason !== 'Scheduled');
  if (newest?.reason === 'Pulling')
    return because('image-pulling', { node, said: newest.message }, { since });
  const idleSince = latest([since, new Date(lastPulled(pod, snapshot)).toISOString()]);
  const unexplained = because(
    'pod-starting',
    { node, pluginFails: false },
    { since: idleSince, root: node },
  );
  return (
    explainBypassedClaim(pod, snapshot) ??
    explainSetUpFailure(pod, snapshot) ??
    explainAbsentConfig(pod, snapshot) ??
    explainClaimHeldElsewhere(pod, snapshot) ??
    intoNetworkPlugin(pod, unexplained, snapshot)
  );
}
