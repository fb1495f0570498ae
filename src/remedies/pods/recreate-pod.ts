import { controllerOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { ownerOf } from '../../diagnosis/owners.ts';
import { containerOf, statusesOf } from '../../diagnosis/pods/containers.ts';
import { type Refusal, refuse, type Remedy, type Situation } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import { refusalForClaims } from './claims-at-stake.ts';
import { fitWith, podBehind, willFit } from './stuck-pod.ts';
import { isBelowPartition } from './template.ts';

const MESH_PROXIES = new Set(['istio-proxy', 'linkerd-proxy']);

/** Faults of one try on one node. For any other, the same template makes the same stuck pod. */
function isWorthAFreshTry({ link, chain }: Situation): boolean {
  return link === chain.root && (link.cause === 'pod-starting' || link.facts.mayPass === true);
}

/** An ordered StatefulSet waits for a broken pod to be Ready before it replaces it with the mended one. */
function isOutdated(pod: Pod, owner: Workload | undefined): boolean {
  const latest = owner?.status.updateRevision;
  if (!latest || latest === pod.metadata.labels['controller-revision-hash']) return false;
  return !isBelowPartition(pod, owner);
}

/** The controller that would make the pod again if it were deleted. */
export function replacerOf(pod: Pod, snapshot: Snapshot): Workload | Refusal {
  const controller = controllerOf(pod);
  if (!controller) return refuse('The pod has no controller, so nothing would bring it back.');
  const owner = ownerOf(pod, snapshot);
  if (!owner || owner.metadata.uid !== controller.uid || owner.metadata.deletionTimestamp)
    return refuse(
      `Whether ${controller.kind} ${controller.name} would replace the pod is unknown.`,
    );
  if (owner.kind === 'Job')
    return refuse("A deleted pod counts against its Job's backoffLimit, and could fail the Job.");
  return refusalForClaims(pod, snapshot) ?? owner;
}

/** A pod is Pending until its last container starts, so it may be restoring data, or even serving. */
function containerAtWork(pod: Pod): string | undefined {
  return statusesOf(pod).find((status) => {
    const { name, state } = status;
    const isSidecar =
      containerOf(pod, status)?.restartPolicy === 'Always' || MESH_PROXIES.has(name);
    return state && !state.waiting && !state.terminated && !isSidecar;
  })?.name;
}

export const recreatePod: Remedy = {
  id: 'recreate-pod',
  risk: 'low',
  title: 'Recreate the Pending pod',
  needs: [{ kind: Pods, verb: 'delete' }],

  plan(situation) {
    const { snapshot, earlierRuns } = situation;
    const pod = podBehind(situation);
    if (pod?.status.phase !== 'Pending') return undefined;
    const outdated = isOutdated(pod, ownerOf(pod, snapshot));
    if (!outdated && !isWorthAFreshTry(situation)) return undefined;

    const owner = replacerOf(pod, snapshot);
    if ('refused' in owner) return owner;
    const atWork = containerAtWork(pod);
    if (atWork) return refuse(`Container ${atWork} is running, and its work would be cut short.`);
    if (!outdated && earlierRuns > 0)
      return refuse('A fresh pod was tried, and stuck in the same way.');

    const { name } = pod.metadata;
    const from = outdated ? 'its newer template' : 'the same template';
    let effect = `${owner.kind} ${owner.metadata.name} makes a new pod from ${from}. This one is doing no work, and its persistent claims are kept.`;
    if (!pod.spec.nodeName) {
      // Admission and volumeClaimTemplates add to what the template says.
      const template = owner.spec.template.spec;
      const tolerations = [...template.tolerations, ...pod.spec.tolerations];
      const nodes = fitWith(pod, { ...template, tolerations, volumes: pod.spec.volumes }, snapshot);
      if (typeof nodes === 'string') return refuse(nodes);
      effect += ` ${willFit(nodes)}`;
    }
    return {
      title: `Delete ${name} so that it is recreated`,
      effect,
      writes: [deletion(pod, snapshot)],
    };
  },
};
