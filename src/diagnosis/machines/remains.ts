/** What is left on a Machine's Node. */
import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf, controllerOf, namesOf } from '../../cluster/objects/object.ts';
import { type Attachment, Volumes } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { attachmentsOn } from '../deletions/attachments.ts';
import { claimNamesOf } from '../deletions/claim-users.ts';
import { podsOn } from '../indexes.ts';

export function attachedTo(nodeName: string, workload: Snapshot): Attachment[] {
  return attachmentsOn(nodeName, workload).filter(({ status }) => status.attached);
}

export function volumeNameOf({ spec, metadata }: Attachment): string {
  return spec.source.persistentVolumeName ?? metadata.name;
}

/** The volumes on a Node, by their attachments, or else by the Node's own list. */
export function volumesOn(node: Node, workload: Snapshot): string[] {
  const attached = attachedTo(node.metadata.name, workload).map(volumeNameOf);
  if (attached.length > 0) return attached.sort();
  return node.status.volumesAttached.map(({ name }) => {
    const handle = name.slice(name.lastIndexOf('^') + 1);
    const volume = workload.list(Volumes).find(({ spec }) => spec.csi?.volumeHandle === handle);
    return volume?.metadata.name ?? handle;
  });
}

/** No drain evicts these, and older releases of Cluster API wait for their volumes all the same. */
export function daemonsWithClaims(node: Node, workload: Snapshot): string[] {
  return namesOf(
    podsOn(node.metadata.name, workload).filter(
      (pod) => controllerOf(pod)?.kind === 'DaemonSet' && claimNamesOf(pod).length > 0,
    ),
  );
}

/** How long the kubelet has been silent. A NotReady kubelet still reports, so it is not. */
export function silenceOf(node: Node, now: number): number | undefined {
  const ready = conditionOf(node, 'Ready');
  if (ready?.status !== 'Unknown') return undefined;
  return now - (Date.parse(ready.lastTransitionTime ?? '') || now);
}
