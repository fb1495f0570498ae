import type { ClusterApi } from '../../cluster/api/api.ts';
import { hasStatus } from '../../cluster/api/errors.ts';
import type { RawObject } from '../../cluster/table.ts';
import { applyChange, sameValue, valueAt } from './fields.ts';
import { patchType } from './patch.ts';
import {
  fetchTarget,
  Precondition,
  refOfTarget,
  requireTarget,
  type Target,
  type WriteType,
} from './write.ts';

/**
 * Gives a Deployment the pod template of one of its ReplicaSets. A template holds environment
 * values, so the plan only names it: it is read and copied at the moment of the write.
 */
export interface Rollback {
  type: 'rollback';
  target: Target;
  /** The ReplicaSet whose template the Deployment must still have. */
  from: Target;
  to: Target;
}

const TEMPLATE = ['spec', 'template'];

function templateOf(object: RawObject): unknown {
  applyChange(object, { path: [...TEMPLATE, 'metadata', 'labels', 'pod-template-hash'] });
  return valueAt(object, TEMPLATE);
}

async function send(write: Rollback, api: ClusterApi, step: 'rehearse' | 'perform'): Promise<void> {
  const { target } = write;
  const from = templateOf(await requireTarget(write.from, api));
  const to = templateOf(await requireTarget(write.to, api));
  try {
    await patchType[step]({ type: 'patch', target, changes: [{ path: TEMPLATE, from, to }] }, api);
  } catch (error) {
    // A validation error quotes the values that it objects to.
    if (!hasStatus(error, 422)) throw error;
    throw new Precondition(`the API server finds the template of ${write.to.name} invalid`);
  }
}

export const rollbackType: WriteType<Rollback> = {
  describe: ({ target, from, to }) => [
    refOfTarget(target),
    `- spec.template: as in ReplicaSet ${from.name}`,
    `+ spec.template: as in ReplicaSet ${to.name}`,
  ],

  async rehearse(write, api) {
    await send(write, api, 'rehearse');
    return write;
  },

  perform: (write, api) => send(write, api, 'perform'),

  async happened({ target, to }, api) {
    const [deployment, source] = await Promise.all([
      fetchTarget(target, api),
      fetchTarget(to, api),
    ]);
    return Boolean(deployment && source && sameValue(templateOf(deployment), templateOf(source)));
  },

  reverse: (write) => ({ ...write, from: write.to, to: write.from }),
  editsSpec: () => true,
};
