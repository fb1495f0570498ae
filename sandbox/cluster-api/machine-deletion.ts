/** The deletion stages of Cluster API 1.6, which waits for the volumes of an unreachable node too. */
import { failedWith } from '../cluster/client.ts';
import {
  conditionOf,
  ref,
  withConditions,
  type Client,
  type Fields,
  type KubeObject,
} from '../cluster/index.ts';
import { CORE, type Blueprint } from './blueprint.ts';

export interface Clients {
  management: Client;
  workload: Client;
}

/** Evicts what it can. On an unreachable node, a pod that is already terminating counts as gone. */
async function drain(node: KubeObject, workload: Client): Promise<boolean> {
  if (!node.spec.unschedulable) await workload.patch(node, { spec: { unschedulable: true } });
  const isUnreachable = conditionOf(node, 'Ready')?.status === 'Unknown';
  const pods = await workload.list('v1', 'Pod', {
    fieldSelector: `spec.nodeName=${node.metadata.name}`,
  });
  const left = pods.filter(({ metadata }) => !(isUnreachable && metadata.deletionTimestamp));
  for (const pod of left) {
    const eviction = { ...ref('policy/v1', 'Eviction', pod.metadata.name) };
    await workload
      .request('POST', `${await workload.pathOf(pod)}/eviction`, eviction)
      .catch((error: unknown) => {
        if (!failedWith(error, 429)) throw error;
      });
  }
  return left.length === 0;
}

export async function advanceDeletion(
  machine: KubeObject,
  blueprint: Blueprint,
  { management, workload }: Clients,
): Promise<void> {
  const { name, annotations = {} } = machine.metadata;
  const node = machine.status?.nodeRef && (await workload.find(ref('v1', 'Node', name)));
  const hasHook = (stage: string): boolean =>
    Object.keys(annotations).some((key) => key.startsWith(`${stage}.delete.hook.`));
  const skips = (what: string): boolean =>
    !node || `machine.${CORE}/exclude-${what}` in annotations;
  const stages: [type: string, reason: string, isDone: () => Promise<boolean> | boolean][] = [
    ['PreDrainDeleteHookSucceeded', 'WaitingExternalHook', () => !hasHook('pre-drain')],
    ['DrainingSucceeded', 'Draining', () => skips('node-draining') || drain(node, workload)],
    [
      'VolumeDetachSucceeded',
      'WaitingForVolumeDetach',
      () => skips('wait-for-node-volume-detach') || !node.status.volumesAttached?.length,
    ],
    ['PreTerminateDeleteHookSucceeded', 'WaitingExternalHook', () => !hasHook('pre-terminate')],
  ];

  const reached: Fields[] = [];
  for (const [type, reason, isDone] of stages) {
    const done = await isDone();
    reached.push(done ? { type, status: 'True' } : { type, status: 'False', reason });
    if (done) continue;
    if (reached.some((next) => conditionOf(machine, next.type)?.status !== next.status)) {
      await management.patchStatus(machine, {
        phase: 'Deleting',
        conditions: withConditions(machine, ...reached),
      });
    }
    return;
  }

  const { vm, infra, config } = blueprint.machine(name);
  for (const part of [blueprint.claim(name), vm, infra, config]) await management.delete(part);
  if (node) await workload.delete(node);
  await management.patch(machine, { metadata: { finalizers: null } });
}
