import type { ClusterApi } from '../../cluster/api/api.ts';
import { hasStatus } from '../../cluster/api/errors.ts';
import { type KubeObject, refOf } from '../../cluster/objects/object.ts';
import { type Edit, kindOf, type Snapshot } from '../../cluster/snapshot.ts';
import type { RawObject } from '../../cluster/table.ts';

/** One object, and no later one of the same name. */
export interface Target {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  uid: string;
  /** Set when the object is in a workload cluster. */
  cluster?: string;
}

export function targetOf(
  { apiVersion, kind, metadata }: KubeObject,
  { cluster }: Snapshot,
): Target {
  const { namespace, name, uid = '' } = metadata;
  return { apiVersion, kind, namespace, name, uid, cluster };
}

export function refOfTarget({ kind, namespace, name }: Target): string {
  return refOf({ kind, metadata: { namespace, name } });
}

/** A target's object in a snapshot of the target's cluster. */
export function objectAt(target: Target, snapshot: Snapshot): KubeObject | undefined {
  return snapshot.get(kindOf(target), target.name, target.namespace);
}

/** The cluster is not as the plan expects, and nothing was written. */
export class Precondition extends Error {}

/** The whole object from the API server, or undefined if it is gone or has been replaced. */
export async function fetchTarget(target: Target, api: ClusterApi): Promise<RawObject | undefined> {
  try {
    const object = await api.get<RawObject>(await api.discovery.pathOf(target));
    return object.metadata.uid === target.uid ? object : undefined;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

export async function requireTarget(target: Target, api: ClusterApi): Promise<RawObject> {
  const object = await fetchTarget(target, api);
  if (!object) throw new Precondition(`${refOfTarget(target)} is gone, or has been replaced`);
  return object;
}

/** One way of changing a cluster. `api` is always that of the target's cluster. */
export interface WriteType<W extends { target: Target }> {
  /** The lines of the diff that an approver sees. */
  describe(write: W): string[];
  /** Checks the preconditions and changes nothing. Returns the write as the server would store it. */
  rehearse(write: W, api: ClusterApi): Promise<W>;
  /** Resolves to false when there turned out to be nothing to send. */
  perform(write: W, api: ClusterApi): Promise<boolean | void>;
  /** After a crash or a lost answer: whether the cluster shows that the write was made. */
  happened(write: W, api: ClusterApi): Promise<boolean>;
  /** For a write that someone could take back unseen: a text that would have changed if they had. */
  versionOf?(write: W, object: RawObject | undefined): string;
  /** The write that takes this one back. */
  reverse?(write: W): W;
  /** Whether the plan's other writes can be taken back without it. */
  needsNoUndo?(write: W): boolean;
  simulate?(write: W, object: KubeObject): Edit;
  /** Whether it edits what a GitOps tool or an operator would put back. */
  editsSpec?(write: W): boolean;
}
