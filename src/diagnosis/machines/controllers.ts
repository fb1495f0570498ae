import { CLUSTER_API } from '../../cluster/objects/cluster-api.ts';
import { groupOf, isReady, type KubeObject } from '../../cluster/objects/object.ts';
import { isFinished, Pods } from '../../cluster/objects/pod.ts';
import { Deployments } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { explainPause } from './pause.ts';

/** clusterctl labels all that it installs: `cluster-api`, `infrastructure-vsphere`, `ipam-in-cluster`. */
const PROVIDER_LABEL = `${CLUSTER_API}/provider`;

/** Charts and distributions leave the label out, but keep the names of the upstream manifests. */
const PROVIDER_BY_PREFIX = new Map([
  ['capi', 'cluster-api'],
  ['capi-kubeadm-bootstrap', 'bootstrap-kubeadm'],
  ['capi-kubeadm-control-plane', 'control-plane-kubeadm'],
  ['capi-ipam-in-cluster', 'ipam-in-cluster'],
  ['caip-in-cluster', 'ipam-in-cluster'],
  ['rke2-bootstrap', 'bootstrap-rke2'],
  ['rke2-control-plane', 'control-plane-rke2'],
  ['capa', 'infrastructure-aws'],
  ['capd', 'infrastructure-docker'],
  ['capg', 'infrastructure-gcp'],
  ['capm3', 'infrastructure-metal3'],
  ['capo', 'infrastructure-openstack'],
  ['capv', 'infrastructure-vsphere'],
  ['capz', 'infrastructure-azure'],
]);

function providerOf({ metadata: { name, labels } }: KubeObject): string | undefined {
  const end = name.indexOf('-controller-manager');
  return (
    labels[PROVIDER_LABEL] ?? (end < 0 ? undefined : PROVIDER_BY_PREFIX.get(name.slice(0, end)))
  );
}

function providerParts(snapshot: Snapshot) {
  return {
    pods: snapshot.list(Pods).filter((pod) => providerOf(pod) && !isFinished(pod)),
    deployments: snapshot.list(Deployments).filter(providerOf),
  };
}

/** Whether a provider's label stands for the controller of this object: VSphereVM is vsphere's. */
function reconciles(provider: string, { apiVersion, kind }: KubeObject): boolean {
  const group = groupOf(apiVersion);
  if (group === CLUSTER_API) return provider === 'cluster-api';
  const [, type = '', name = ''] = /^(control-plane|[a-z]+)-(.+)$/.exec(provider) ?? [];
  const compact = (words: string): string => words.replaceAll('-', '');
  return group.startsWith(`${compact(type)}.`) && kind.toLowerCase().includes(compact(name));
}

/** An object makes no progress while the controller that reconciles it is down. */
export function explainIdleController(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  const isIts = (part: KubeObject): boolean => reconciles(providerOf(part) ?? '', object);
  const { pods, deployments } = snapshot.memo(providerParts);
  const own = pods.filter(isIts);
  if (own.some(isReady)) return undefined;

  const [pod] = own;
  const controller =
    pod ?? deployments.find((found) => isIts(found) && !found.status.readyReplicas);
  if (!controller) return undefined;
  const { name, namespace } = controller.metadata;
  const facts = { controller: name, controllerNs: namespace, provider: providerOf(controller) };
  const reason = because('provider-controller-down', facts, { root: facts.provider });
  return waitingOn(controller, { reason });
}

/** Leads to another object if nothing acts on it: it is paused, or its controller is down. */
export function waitingOnIdle(
  object: KubeObject,
  snapshot: Snapshot,
  reason?: Blocker,
): Blocker | undefined {
  return explainIdle(object, snapshot) && waitingOn(object, { reason, explain: explainIdle });
}

export function explainIdle(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  return explainPause(object, snapshot) ?? explainIdleController(object, snapshot);
}
