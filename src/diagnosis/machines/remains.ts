/** What is left on a Machine's Node. */
import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import { type Attachment, Volumes } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { attachmentsOn } from '../deletions/attachments.ts';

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

/** How long the kubelet has been silent. A NotReady kubelet still reports, so it is not. */
export function silenceOf(node: Node, now: number): number | undefined {
  const ready = conditionOf(node, 'Ready');
  if (ready?.status !== 'Unknown') return undefined;
  return now - (Date.parse(ready.lastTransitionTime ?? '') || now);
}
