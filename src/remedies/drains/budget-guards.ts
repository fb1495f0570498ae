import { controllerOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { keeperOf } from '../../diagnosis/drains/keeper.ts';
import { isMarked } from '../../diagnosis/marks.ts';
import { workloadOf } from '../../diagnosis/owners.ts';
import { optOutAmong } from '../opt-out.ts';
import { type Refusal, refuse } from '../remedy.ts';
import type { Blockage } from './blockage.ts';

const QUORUM_ANNOTATION = 'unstick.io/quorum';

/** Systems whose members vote, or hold each other's only copies, as their images are named. */
const QUORUM_SYSTEM =
  /(?:^|[/_-])(etcd|zookeeper|kafka|redpanda|consul|vault|openbao|cockroach(?:db)?|cassandra|scylla|elasticsearch|opensearch|mongo(?:db)?|rabbitmq|nats|galera|xtradb|patroni|spilo|sentinel|tikv|yugabyte|minio|ceph)(?:-(?:server|cluster|enterprise))*(?:[:@][^/]*)?$/;

export function refusalForOperator({ budget, members }: Blockage): Refusal | undefined {
  const operator = keeperOf(budget, members);
  if (!operator) return undefined;
  return refuse(
    `${operator} owns budget ${budget.metadata.name} and knows when its pods may move. Go through it.`,
  );
}

function quorumSystemOf(pod: Pod): string | undefined {
  // A Deployment's pods have no identity to vote with: there the image is a client or a proxy.
  if (controllerOf(pod)?.kind === 'ReplicaSet') return undefined;
  return pod.spec.containers.map(({ image = '' }) => QUORUM_SYSTEM.exec(image)?.[1]).find(Boolean);
}

/** Refuses to loosen a budget so that as few as `left` of its pods might be healthy. */
export function refusalToLoosen(
  blockage: Blockage,
  left: number,
  snapshot: Snapshot,
): Refusal | undefined {
  // Where an opt-out could be hidden, so could the mark of a quorum.
  const optOut = optOutAmong(blockage.members, snapshot);
  if (optOut) return refuse(optOut);
  return refusalForOperator(blockage) ?? refusalForQuorum(blockage, left, snapshot);
}

function refusalForQuorum(
  { budget, members, tally }: Blockage,
  left: number,
  snapshot: Snapshot,
): Refusal | undefined {
  const guards = `Budget ${budget.metadata.name} guards a quorum`;
  const advice = 'Bring the other members to health, or ask its owners.';
  if ([budget, ...members].some((object) => isMarked(object, QUORUM_ANNOTATION, snapshot))) {
    return refuse(`${guards}, says ${QUORUM_ANNOTATION}. ${advice}`);
  }
  const size = Math.max(members.length, tally.expected);
  const system = size > 1 && members.map(quorumSystemOf).find(Boolean);
  if (system) return refuse(`${guards}: its pods run ${system}. ${advice}`);

  const hasIdentity = members.some((pod) => {
    const kind = controllerOf(pod)?.kind;
    return kind !== undefined && kind !== 'ReplicaSet' && kind !== 'Job';
  });
  if (!hasIdentity || size < 2 || left > size / 2) return undefined;
  const workload = members[0] && workloadOf(members[0], snapshot);
  return refuse(
    `${workload?.metadata.name ?? 'The workload'} is stateful and may need a quorum, and ${left} of ${size} is no majority. ${advice}`,
  );
}
