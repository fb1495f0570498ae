import { Nodes } from '../../cluster/objects/node.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { Deployments, ReplicaSets, type Workload } from '../../cluster/objects/workloads.ts';
import type { Chain } from '../../diagnosis/chain.ts';
import { claimNamesOf } from '../../diagnosis/deletions/claim-users.ts';
import { listed, plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { targetOf } from '../writes/write.ts';
import { fitWith } from './stuck-pod.ts';
import { refusalForOutage } from './template.ts';

const NO_FAULT_OF_THE_POD = new Set([
  'pod-limit-reached',
  'nodes-cordoned',
  'nodes-unhealthy',
  'no-pod-address',
]);

function revisionOf({ metadata }: Workload): number {
  return Number(metadata.annotations['deployment.kubernetes.io/revision']) || 0;
}

function imagesOf({ spec }: Workload): string[] {
  const { initContainers, containers } = spec.template.spec;
  return [...initContainers, ...containers].map(({ image = '' }) => image);
}

/** Whether an earlier template asks for the very image, claim or node that the stuck pod lacks. */
function isAsStuck(earlier: Workload, { links, root }: Chain): boolean {
  const pod = links.find(({ object }) => object.kind === 'Pod')?.object as Pod | undefined;
  if (!pod) return false;
  const { spec } = earlier.spec.template;
  const { object, facts, snapshot } = root;

  const claim = object.kind === 'PersistentVolumeClaim' ? object.metadata.name : facts.claim;
  if (claimNamesOf({ ...pod, spec }).some((name) => name === claim)) return true;
  // Credentials come with the template, so there the same image may yet be pulled.
  if (
    root.cause !== 'image-pull-denied' &&
    imagesOf(earlier).some((image) => image === facts.image)
  )
    return true;
  if (pod.spec.nodeName || !snapshot.sees(Nodes)) return false;
  const verdict = fitWith(pod, spec, snapshot);
  return typeof verdict === 'string' && verdict === fitWith(pod, pod.spec, snapshot);
}

export const rollBack: Remedy = {
  id: 'roll-back',
  risk: 'medium',
  title: 'Roll back to the last revision that ran',
  needs: [{ kind: Deployments, verb: 'patch' }],

  plan({ link, chain, snapshot }) {
    const { name, namespace, uid, generation = 0 } = link.object.metadata;
    const deployment =
      link.object.kind === 'Deployment' && snapshot.get(Deployments, name, namespace);
    if (!deployment) return undefined;
    if (!snapshot.sees(ReplicaSets, namespace))
      return refuse('ReplicaSets cannot be read, so the earlier revisions are unknown.');

    const [current, ...earlier] = snapshot
      .list(ReplicaSets, namespace)
      .filter((set) => controllerOf(set)?.name === name && controllerOf(set)?.uid === uid)
      .sort((a, b) => revisionOf(b) - revisionOf(a));
    if (!current || !earlier[0]) return undefined;
    if ((deployment.status.observedGeneration ?? 0) < generation)
      return refuse(`${name} has just been changed, and its controller has not caught up.`);

    if (chain.root.object.kind === 'Node' || NO_FAULT_OF_THE_POD.has(chain.root.cause))
      return refuse('The nodes hold the rollout up, not the new revision.');

    const serving = earlier.find(({ status }) => status.readyReplicas);
    if (!serving && earlier.some(({ status }) => status.replicas))
      return refuse('The earlier revision has no Ready pod either, so going back would not help.');

    const good = serving ?? earlier[0];
    if (!serving && isAsStuck(good, chain))
      return refuse(`Revision ${revisionOf(good)} asks for the same, and would be just as stuck.`);
    const { readyReplicas: ready = 0 } = current.status;
    const outage = refusalForOutage(deployment, ready);
    if (outage) return outage;

    const cost =
      ready > 0
        ? ` It replaces ${plural(ready, 'Ready pod')} of revision ${revisionOf(current)}.`
        : '';
    const images = imagesOf(good).filter((image) => !imagesOf(current).includes(image));
    const evidence = serving
      ? `That revision still has ${plural(serving.status.readyReplicas ?? 0, 'Ready pod')}.`
      : 'That revision has no pods left, so nothing shows that it still works.';
    return {
      title: `Roll ${name} back from revision ${revisionOf(current)} to ${revisionOf(good)}`,
      effect:
        `${evidence}${cost} The whole pod template goes back${images.length > 0 ? `, with ${listed(images)}` : ''}. ` +
        'ConfigMaps, Secrets and database migrations do not.',
      writes: [
        {
          type: 'rollback',
          target: targetOf(deployment, snapshot),
          from: targetOf(current, snapshot),
          to: targetOf(good, snapshot),
        },
      ],
    };
  },
};
