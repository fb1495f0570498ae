import { CLUSTER_API, type Cluster } from '../../cluster/objects/cluster-api.ts';
import { type KubeObject, refOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { clusterOf } from './relations.ts';

/** Its presence counts, so "false" pauses too. */
export const PAUSED_ANNOTATION = `${CLUSTER_API}/paused`;

export function isPausedBySpec(object: KubeObject): boolean {
  return object.kind === 'Cluster' && (object as Cluster).spec.paused === true;
}

function explainOwnPause(object: KubeObject): Blocker | undefined {
  const annotated = PAUSED_ANNOTATION in object.metadata.annotations;
  if (!annotated && !isPausedBySpec(object)) return undefined;
  return because('reconciliation-paused', { annotated }, { root: refOf(object) });
}

/** A pause stops everything, deletion included. Of a Cluster, only `spec.paused` reaches its parts. */
export function explainPause(object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  const cluster = clusterOf(object, snapshot);
  if (cluster && cluster !== object && isPausedBySpec(cluster)) {
    return waitingOn(cluster, { explain: explainOwnPause });
  }
  return explainOwnPause(object);
}
