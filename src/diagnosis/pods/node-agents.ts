/** The DaemonSet pods that make a node usable. */
import { controllerOf, isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOn } from '../indexes.ts';
import { statusesOf } from './containers.ts';

const NETWORK_PLUGIN =
  /aws-node|calico|canal|cilium|flannel|weave|antrea|ovn|multus|kube-router|cni/;

export function failingDaemonsOn(node: string, snapshot: Snapshot): Pod[] {
  return podsOn(node, snapshot).filter(
    (pod) =>
      controllerOf(pod)?.kind === 'DaemonSet' &&
      statusesOf(pod).some(({ state }) => /BackOff|Err/.test(state?.waiting?.reason ?? '')),
  );
}

export function failingNetworkPluginOn(node: string, snapshot: Snapshot): Pod | undefined {
  return failingDaemonsOn(node, snapshot).find((pod) =>
    NETWORK_PLUGIN.test(controllerOf(pod)?.name ?? ''),
  );
}

/** Nothing ties a resource to its plugin but the habit of naming both after the vendor. */
export function failingPluginFor(resource: string, snapshot: Snapshot): Pod | undefined {
  const vendor = /([^./]+)\.[^./]+\//.exec(resource)?.[1];
  if (!vendor) return undefined;
  const plugins = snapshot.list(Pods).filter((pod) => {
    const { kind, name = '' } = controllerOf(pod) ?? {};
    const isPlugin =
      kind === 'DaemonSet' && name.includes('device-plugin') && name.includes(vendor);
    return isPlugin && !isFinished(pod) && !pod.metadata.deletionTimestamp;
  });
  return plugins
    .filter((pod) => !isReady(pod))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))[0];
}
