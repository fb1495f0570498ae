import { type HorizontalAutoscaler, HorizontalAutoscalers } from '../../cluster/objects/budget.ts';
import { NodePools } from '../../cluster/objects/karpenter.ts';
import { isReady, namesOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { Claims } from '../../cluster/objects/storage.ts';
import { Deployments, type Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { desiredOf, workloadsOf } from '../../diagnosis/drains/budget.ts';
import { operatorOf } from '../../diagnosis/drains/keeper.ts';
import { placeCopies } from '../../diagnosis/drains/replacements.ts';
import { autoscalerOf } from '../../diagnosis/drains/spent-budget.ts';
import { listed, plural } from '../../text/phrases.ts';
import { optOutAmong } from '../opt-out.ts';
import { type Refusal, refuse, type Remedy } from '../remedy.ts';
import { isAtOneOf } from '../temporary.ts';
import { type Patch, patch } from '../writes/patch.ts';
import { type Blockage, blockageIn, hasLeftNode, RESTORED, untilDrained } from './blockage.ts';
import { refusalForOperator } from './budget-guards.ts';

/** More than this is a change of capacity, and the owners' decision. */
const EXTRA_REPLICAS = [1, 2, 3];

export const addReplica: Remedy = {
  id: 'add-replica',
  risk: 'medium',
  title: 'Add a replica for a while',
  needs: [
    { kind: Deployments, verb: 'patch' },
    { kind: HorizontalAutoscalers, verb: 'patch' },
  ],
  isOver: hasLeftNode,
  couldMake: (change) =>
    isAtOneOf(change, [
      ['spec', 'replicas'],
      ['spec', 'minReplicas'],
    ]),

  plan(situation) {
    const { snapshot } = situation;
    const blockage = blockageIn(situation);
    if (!blockage) return undefined;
    const { budget, tally, members, ready } = blockage;
    const down = members.find((pod) => !isReady(pod));
    if (down)
      return refuse(`${down.metadata.name} is not ready, and a new replica would fare no better.`);

    const [pod] = ready;
    const [workload] = workloadsOf(ready, snapshot);
    if (!pod || workload?.kind !== 'Deployment') {
      return refuse(
        'The pods belong to no Deployment that can be read, and only those are scaled.',
      );
    }
    const refusal = refusalForOperator(blockage) ?? refusalToScale(workload, pod, snapshot);
    if (refusal) return refusal;

    const extra = EXTRA_REPLICAS.find(
      (more) => tally.healthy + more > desiredOf(budget, tally.expected + more),
    );
    if (!extra) return refuse('Even with three more replicas the budget would allow no eviction.');
    const where = roomFor(blockage, pod, extra, snapshot);
    if (!where)
      return refuse(
        `No other node has room for the new and the moved replicas of ${workload.metadata.name}.`,
      );

    const replicas = (workload.spec.replicas ?? 1) + extra;
    const autoscaler = autoscalerOf(workload, snapshot);
    const write = autoscaler
      ? raiseFloor(autoscaler, replicas, snapshot)
      : patch(workload, snapshot, { path: ['spec', 'replicas'], to: replicas });
    if ('refused' in write) return write;
    return {
      title: `Run ${replicas} replicas of ${workload.metadata.name} for a while`,
      effect:
        `${where} The budget then allows an eviction, and ` +
        `${plural(tally.healthy + extra - 1, 'replica')} will be left running throughout. ${RESTORED}`,
      writes: [write],
      ...untilDrained(blockage),
    };
  },
};

function refusalToScale(workload: Workload, pod: Pod, snapshot: Snapshot): Refusal | undefined {
  const { name, namespace } = workload.metadata;
  const operator = operatorOf(workload);
  if (operator) return refuse(`${operator} sets the replicas of ${name}.`);
  if (workload.spec.strategy.type === 'Recreate') {
    return refuse(
      `${name} uses the Recreate strategy, a sign that two copies must not run at once.`,
    );
  }
  const unshared = pod.spec.volumes
    .flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [])
    .find((claim) => {
      const modes = snapshot.get(Claims, claim, namespace)?.spec.accessModes ?? [];
      return !modes.some((mode) => mode.endsWith('Many'));
    });
  if (unshared)
    return refuse(`Claim ${unshared} is not known to be usable from two nodes at once.`);
  if (snapshot.origin === 'live' && !snapshot.sees(HorizontalAutoscalers, namespace)) {
    return refuse(`Autoscalers cannot be read, and one might scale ${name} back at once.`);
  }
  // With an autoscaler, the workload is not what is written to.
  const optOut = optOutAmong([workload], snapshot);
  return optOut ? refuse(optOut) : undefined;
}

/** Each eviction but the last must be made good by a replacement, so those need room too. */
function roomFor(
  { ready }: Blockage,
  pod: Pod,
  extra: number,
  snapshot: Snapshot,
): string | undefined {
  const copies = Array.from({ length: extra + ready.length - 1 }, () => pod);
  const nodes = placeCopies(copies, snapshot, { evicted: false });
  if (nodes.length === copies.length)
    return `There is room on ${listed(namesOf([...new Set(nodes)]))}.`;
  return snapshot.list(NodePools).length > 0
    ? 'No node has room, so Karpenter must first launch one.'
    : undefined;
}

/** An autoscaler would take a Deployment's new replica away again. */
function raiseFloor(
  autoscaler: HorizontalAutoscaler,
  replicas: number,
  snapshot: Snapshot,
): Patch | Refusal {
  const { name } = autoscaler.metadata;
  const operator = operatorOf(autoscaler);
  if (operator) return refuse(`${operator} owns autoscaler ${name}. Raise the minimum there.`);
  const { maxReplicas = 0 } = autoscaler.spec;
  if (replicas > maxReplicas) {
    return refuse(`Autoscaler ${name} allows at most ${plural(maxReplicas, 'replica')}.`);
  }
  return patch(autoscaler, snapshot, { path: ['spec', 'minReplicas'], to: replicas });
}
