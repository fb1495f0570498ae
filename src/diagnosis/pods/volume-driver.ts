import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsThat } from '../indexes.ts';

const provisionerPods = podsThat((pod) => {
  const { kind, name = '' } = controllerOf(pod) ?? {};
  return kind === 'ReplicaSet' && /csi.*controller|provisioner/.test(name) && !isFinished(pod);
});

/**
 * A pod of a provisioner that has none ready. Only names tie the two: `ebs.csi.aws.com` is run by
 * `ebs-csi-controller`, and `rancher.io/local-path` by `local-path-provisioner`.
 */
export function stoppedDriverOf(provisioner: string, snapshot: Snapshot): Pod | undefined {
  const word = provisioner.split('/')[1] ?? provisioner.split('.').find((part) => part !== 'csi');
  if (!word) return undefined;
  const pods = provisionerPods(snapshot).filter((pod) => controllerOf(pod)?.name.includes(word));
  return pods.some(isReady) ? undefined : pods[0];
}
