import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';

/** A generic ephemeral volume's claim is named after the pod and the volume. */
export function claimNamesOf(pod: Pod): string[] {
  return pod.spec.volumes.flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${pod.metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

function usersByClaim(snapshot: Snapshot): Map<string, Pod[]> {
  const users = new Map<string, Pod[]>();
  for (const pod of snapshot.list(Pods)) {
    if (pod.spec.nodeName === undefined) continue;
    for (const claim of new Set(claimNamesOf(pod))) {
      const key = `${pod.metadata.namespace}/${claim}`;
      const known = users.get(key);
      if (known) known.push(pod);
      else users.set(key, [pod]);
    }
  }
  return users;
}

/** The pods that claim protection counts: every scheduled one, even if it has finished. */
export function usersOf(
  claim: { namespace?: string; name?: string } | undefined,
  snapshot: Snapshot,
): readonly Pod[] {
  return (claim && snapshot.memo(usersByClaim).get(`${claim.namespace}/${claim.name}`)) ?? [];
}
