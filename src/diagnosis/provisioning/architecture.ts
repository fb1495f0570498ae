import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import { type Container, type ContainerStatus, type Pod, Pods } from '../../cluster/objects/pod.ts';
import { EXEC_FORMAT_ERROR, execFormatError } from '../../cluster/probes/exec-format.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, type Symptom, symptom } from '../blocker.ts';
import { eventsOf, podsThat } from '../indexes.ts';
import { containerOf, statusesOf } from '../pods/containers.ts';
import { ARCH, OS } from './requirements.ts';

/** What containerd, CRI-O and Docker say when an image's index lacks the node's platform. */
const NO_BUILD =
  /no match for platform in manifest|no image found in [^:]*? for architecture|no matching manifest for/;
/** How a container ends whose entrypoint the kernel cannot execute. */
const CANNOT_EXECUTE = 255;
/** Nearly every image has this build. */
const COMMON_ARCH = 'amd64';

export function archOf(node: Node | undefined): string | undefined {
  return node?.metadata.labels[ARCH] ?? node?.status.nodeInfo.architecture;
}

/** For each image, the architectures on which it is seen to work. */
function provenBuilds(snapshot: Snapshot): Map<string | undefined, Set<string>> {
  const archs = new Map(snapshot.list(Nodes).map((node) => [node.metadata.name, archOf(node)]));
  const builds = new Map<string | undefined, Set<string>>();
  for (const pod of snapshot.list(Pods)) {
    const arch = archs.get(pod.spec.nodeName ?? '');
    if (!arch) continue;
    for (const status of statusesOf(pod)) {
      const image = status.ready && containerOf(pod, status)?.image;
      if (image) builds.set(image, (builds.get(image) ?? new Set<string>()).add(arch));
    }
  }
  return builds;
}

export function buildsOf(image: string | undefined, snapshot: Snapshot): string[] {
  return [...(snapshot.memo(provenBuilds).get(image) ?? [])].sort();
}

export interface Mismatch {
  image: string | undefined;
  arch: string;
  sign: string;
  /** Where the same image is seen to work. */
  worksOn: string | undefined;
  certain: boolean;
}

function signOf(
  pod: Pod,
  [container, status]: [Container, ContainerStatus],
  arch: string,
  snapshot: Snapshot,
): 'no-build' | 'exec-format' | 'exit-code' | undefined {
  const { waiting, terminated = status.lastState?.terminated } = status.state ?? {};
  if (/ImagePull/.test(waiting?.reason ?? '')) {
    const pulls = eventsOf(pod, snapshot).filter(({ message }) =>
      message?.includes(container.image ?? ''),
    );
    const told = [waiting, ...pulls].some((each) => NO_BUILD.test(each?.message ?? ''));
    return told ? 'no-build' : undefined;
  }
  if (EXEC_FORMAT_ERROR.test(`${waiting?.message} ${terminated?.message}`)) return 'exec-format';
  if (terminated?.exitCode !== CANNOT_EXECUTE && terminated?.exitCode !== 1) return undefined;

  // Exit code 1 is any crash at all, and is worth a look at the log only on an uncommon architecture.
  if (arch === COMMON_ARCH && terminated.exitCode === 1) return undefined;
  const logged = snapshot.probe(execFormatError(pod, container, arch)).value;
  if (logged !== undefined) return logged ? 'exec-format' : undefined;
  return terminated.exitCode === CANNOT_EXECUTE ? 'exit-code' : undefined;
}

const SIGNS = {
  'no-build': 'the registry has no match for that platform',
  'exec-format': 'it fails with "exec format error"',
  'exit-code': 'it exits with code 255, as after an "exec format error"',
};

export function mismatchOf(pod: Pod, snapshot: Snapshot): Mismatch | undefined {
  const node = snapshot.get(Nodes, pod.spec.nodeName);
  const arch = archOf(node);
  // On Windows, the same pull error is about the operating system.
  if (!arch || node?.metadata.labels[OS] === 'windows') return undefined;

  for (const status of statusesOf(pod)) {
    const container = containerOf(pod, status);
    const sign = container && !status.ready && signOf(pod, [container, status], arch, snapshot);
    if (!sign) continue;
    const builds = buildsOf(container.image, snapshot);
    const [worksOn] = builds;
    if (builds.includes(arch) || (sign === 'exit-code' && !worksOn)) continue;
    // A script without a shebang fails with the same words, but would do so on every architecture.
    const certain = sign === 'no-build' || (sign === 'exec-format' && worksOn !== undefined);
    return { image: container.image, arch, sign: SIGNS[sign], worksOn, certain };
  }
  return undefined;
}

function isCrashing({ ready, restartCount = 0 }: ContainerStatus): boolean {
  return !ready && restartCount > 1;
}

const crashingPods = podsThat(
  ({ status, metadata }) =>
    status.phase === 'Running' &&
    status.containerStatuses.some(isCrashing) &&
    !metadata.deletionTimestamp,
);

/** Other crashes are for a team's own alerts. This one comes from where the pod was put. */
export function findMisplacedImages(snapshot: Snapshot): Symptom[] {
  return crashingPods(snapshot)
    .filter((pod) => mismatchOf(pod, snapshot))
    .map((pod) => symptom('image-cannot-run', pod, conditionOf(pod, 'Ready')?.lastTransitionTime));
}

/** For a pod that cannot pull its image or keeps crashing: whether the node's architecture is why. */
export function explainWrongArchitecture(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  const mismatch = mismatchOf(pod, snapshot);
  return mismatch && because('wrong-architecture', { ...mismatch, node: pod.spec.nodeName });
}
