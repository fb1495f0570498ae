import { CLUSTER_API } from '../../cluster/objects/cluster-api.ts';
import { groupOf, isReady, type KubeObject, refOf } from '../../cluster/objects/object.ts';
import { isFinished, Pods } from '../../cluster/objects/pod.ts';
import { Deployments } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { explainPause } from './pause.ts';

/** clusterctl labels all that it installs: `cluster-api`, `infrastructure-vsphere`, `ipam-in-cluster`. */
const PROVIDER_LABEL = `${CLUSTER_API}/provider`;

function providerParts(snapshot: Snapshot) {
  const isLabelled = ({ metadata }: KubeObject): boolean => PROVIDER_LABEL in metadata.labels;
  return {
    pods: snapshot.list(Pods).filter((pod) => isLabelled(pod) && !isFinished(pod)),
    deployments: snapshot.list(Deployments).filter(isLabelled),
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
  const isIts = ({ metadata }: KubeObject): boolean =>
    reconciles(metadata.labels[PROVIDER_LABEL] ?? '', object);
  const { pods, deployments } = snapshot.memo(providerParts);
  const own = pods.filter(isIts);
  if (own.some(isReady)) return undefined;

  const [pod] = own;
  const controller =
    pod ?? deployments.find((found) => isIts(found) && !found.status.readyReplicas);
  if (!controller) return undefined;
  const { name, namespace, labels } = controller.metadata;
  const facts = { controller: name, controllerNs: namespace, provider: labels[PROVIDER_LABEL] };
  const reason = because('provider-controller-down', facts, {
    root: facts.provider ?? refOf(controller),
  });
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
