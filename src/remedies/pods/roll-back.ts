import { controllerOf } from '../../cluster/objects/object.ts';
import { Deployments, ReplicaSets, type Workload } from '../../cluster/objects/workloads.ts';
import { listed, plural } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { targetOf } from '../writes/write.ts';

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
    const images = imagesOf(good).filter((image) => !imagesOf(current).includes(image));
    const evidence = serving
      ? `That revision still has ${plural(serving.status.readyReplicas ?? 0, 'Ready pod')}.`
      : 'That revision has no pods left, so nothing shows that it still works.';
    return {
      title: `Roll ${name} back from revision ${revisionOf(current)} to ${revisionOf(good)}`,
      effect:
        `${evidence} The whole pod template goes back${images.length > 0 ? `, with ${listed(images)}` : ''}. ` +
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
