import type { ContainerStatus, Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { eventsOf } from '../indexes.ts';
import { containerOf } from './containers.ts';

export const PULL_FAILURES = new Set([
  'ImagePullBackOff',
  'ErrImagePull',
  'ErrImageNeverPull',
  'InvalidImageName',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
]);

/** What containerd, CRI-O and Docker say, and what all pods with that fault share. First match counts. */
const FAULTS: [RegExp, string, 'image' | 'registry'][] = [
  [/no match for platform|no matching manifest|no image found in/i, 'image-pull-failing', 'image'],
  [/toomanyrequests|too many requests|rate limit/i, 'registry-rate-limit', 'registry'],
  [
    /unauthorized|forbidden|denied|authentication required|no basic auth|authorization failed/i,
    'image-pull-denied',
    'image',
  ],
  [
    /no such host|i\/o timeout|connection refused|unreachable|x509|TLS handshake|server misbehaving|HTTP response to HTTPS/i,
    'registry-unreachable',
    'registry',
  ],
  [/not found|manifest unknown|name unknown/i, 'image-not-found', 'image'],
];

export function explainImagePull(pod: Pod, status: ContainerStatus, snapshot: Snapshot): Blocker {
  const image = containerOf(pod, status)?.image ?? '';
  const { reason, message = '' } = status.state?.waiting ?? {};
  const events = eventsOf(pod, snapshot);
  // Before 1.32 the back-off message does not say why the pull failed.
  const reported = events.find((event) =>
    event.message?.startsWith(`Failed to pull image "${image}"`),
  );
  const said = /^Back-off pulling image "[^"]*"$/.test(message)
    ? reported?.message
    : message || reported?.message;

  const [, cause = 'image-pull-failing', shared] =
    FAULTS.find(([wording]) => wording.test(said?.replaceAll(image, '') ?? '')) ?? [];
  const registry = /^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io';
  const warning = events.find((event) => event.reason === 'FailedToRetrieveImagePullSecret');
  const facts = {
    image,
    registry,
    reason,
    container: status.name,
    said: said && gist(said),
    missingSecret: /\((.+?)\)/.exec(warning?.message ?? '')?.[1],
  };
  return because(cause, facts, { root: shared === 'registry' ? registry : image });
}
