import type { ClusterApi } from '../../cluster/api/api.ts';
import { hasStatus } from '../../cluster/api/errors.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { valueAt } from './fields.ts';
import {
  fetchTarget,
  Precondition,
  refOfTarget,
  requireTarget,
  type Target,
  targetOf,
  type WriteType,
} from './write.ts';

export interface Delete {
  type: 'delete';
  target: Target;
  /** Grace period 0: the object goes without its kubelet's confirmation. */
  force?: boolean;
  /** Only while the pod has no node, so that one which has started meanwhile is spared. */
  unscheduled?: boolean;
  /** The aim is a new pod, so one that something else has replaced meanwhile is no fault. */
  toRemake?: boolean;
}

export function deletion(
  object: KubeObject,
  snapshot: Snapshot,
  how: Pick<Delete, 'force' | 'unscheduled' | 'toRemake'> = {},
): Delete {
  return { type: 'delete', target: targetOf(object, snapshot), ...how };
}

async function request(write: Delete, api: ClusterApi, dryRun: boolean): Promise<boolean> {
  const { target, force, unscheduled, toRemake } = write;
  const object = await (toRemake ? fetchTarget : requireTarget)(target, api);
  if (!object) return false;
  if (unscheduled && valueAt(object, ['spec', 'nodeName']))
    throw new Precondition(`${refOfTarget(target)} has been scheduled`);
  const resourceVersion = unscheduled ? object.metadata.resourceVersion : undefined;
  // Once there is a body the server ignores the query, so `?dryRun=All` would really delete.
  await api.send('DELETE', await api.discovery.pathOf(target), {
    preconditions: { uid: target.uid, resourceVersion },
    gracePeriodSeconds: force ? 0 : undefined,
    dryRun: dryRun ? ['All'] : undefined,
  });
  return true;
}

async function send(write: Delete, api: ClusterApi, dryRun: boolean): Promise<boolean> {
  try {
    return await request(write, api, dryRun);
  } catch (error) {
    // A controller that sees the same edit races this request to the pod.
    const isRaced = write.toRemake && hasStatus(error, 404, 409);
    if (!isRaced || !(await deleteType.happened(write, api))) throw error;
    return false;
  }
}

export const deleteType: WriteType<Delete> = {
  describe: ({ target, force }) => [`${force ? 'force-delete' : 'delete'} ${refOfTarget(target)}`],

  async rehearse(write, api) {
    await send(write, api, true);
    return write;
  },

  perform: (write, api) => send(write, api, false),

  async happened({ target, force }, api) {
    const object = await fetchTarget(target, api);
    if (!object) return true;
    const { deletionTimestamp, deletionGracePeriodSeconds } =
      object.metadata as KubeObject['metadata'];
    return force ? deletionGracePeriodSeconds === 0 : deletionTimestamp !== undefined;
  },

  needsNoUndo: ({ toRemake }) => toRemake === true,

  simulate: (_, object) => ({ object, removed: true }),
};
