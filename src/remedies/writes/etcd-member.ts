import type { ClusterApi } from '../../cluster/api/api.ts';
import {
  etcdctlIn,
  type EtcdState,
  failureOf,
  membersIn,
  readEtcd,
} from '../../cluster/probes/etcd.ts';
import { quorumOf } from '../../diagnosis/machines/etcd.ts';
import { Precondition, requireTarget, type Target, type WriteType } from './write.ts';

export interface EtcdMemberRemoval {
  type: 'etcd-member';
  /** The pod of a healthy member, in which etcdctl runs. */
  target: Target;
  id: string;
  name: string;
}

/** etcd itself would remove a healthy member without a word, so every guard is here. */
export function objectionToRemoval(
  id: string,
  { members, leader, alarms }: EtcdState,
): string | undefined {
  const member = members.find((candidate) => candidate.id === id);
  if (!member) return `etcd has no member ${id}.`;
  if (member.learner) return `Member ${id} is a learner, which is how a node joins.`;
  if (!member.name) return `Member ${id} has not started yet, so it may be joining.`;
  if (member.healthy) return `Member ${member.name} is healthy.`;
  if (member.id === leader) return `Member ${member.name} is the leader.`;
  if (member.healthy === undefined) return `The health of member ${member.name} is unknown.`;
  if (members.some((other) => other.learner || !other.name)) return 'Another member is joining.';
  // An alarm makes every member fail its health check.
  if (alarms.length > 0) return `etcd reports ${alarms.join(', ')}.`;

  // The member is down, so a quorum with it is also one without it.
  const healthy = members.filter((other) => other.healthy).length;
  return healthy >= quorumOf(members.length)
    ? undefined
    : `etcd has no quorum: ${healthy} of ${members.length} members are healthy. That takes a restore, not a removal.`;
}

async function check({ target, id, name }: EtcdMemberRemoval, api: ClusterApi): Promise<void> {
  await requireTarget(target, api);
  const state = await readEtcd(target.name, api);
  const objection = objectionToRemoval(id, state);
  if (objection) throw new Precondition(objection.replace(/\.$/, ''));
  if (!state.members.some((member) => member.id === id && member.name === name)) {
    throw new Precondition(`member ${id} is no longer named ${name}`);
  }
}

export const etcdMemberType: WriteType<EtcdMemberRemoval> = {
  describe: ({ target, id, name }) => [
    `in pod ${target.name}: etcdctl member remove ${id}`,
    `- member ${name}`,
  ],

  async rehearse(write, api) {
    await check(write, api);
    return write;
  },

  // etcd takes no preconditions, so the check is repeated at the last moment.
  async perform(write, api) {
    await check(write, api);
    const etcdctl = await etcdctlIn(write.target.name, api);
    const output = await etcdctl('member', 'remove', write.id);
    if (output.failure) throw new Error(`etcdctl failed: ${failureOf(output)}`);
  },

  async happened({ target, id }, api) {
    const etcdctl = await etcdctlIn(target.name, api);
    const members = membersIn(await etcdctl('member', 'list', '--write-out=json'));
    return !members.some((member) => member.id === id);
  },
};
