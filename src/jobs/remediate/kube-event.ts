import type { ClusterApi } from '../../cluster/api/api.ts';
import { hasStatus } from '../../cluster/api/errors.ts';
import type { Target } from '../../remedies/writes/write.ts';
import { clip } from '../../text/phrases.ts';

export interface EventText {
  /** The same id never makes a second Event. */
  id: string;
  reason: 'RemedyApplied' | 'RemedyUndone' | 'RemedyRestored';
  message: string;
}

const MESSAGE_LIMIT = 1000;

/** Leaves word of a write where `kubectl describe` shows it. */
export async function leaveEvent(
  { id, reason, message }: EventText,
  target: Target,
  api: ClusterApi,
): Promise<void> {
  const { cluster, ...involvedObject } = target;
  const now = new Date().toISOString();
  const post = (namespace: string, about: object): Promise<unknown> =>
    api
      .forCluster(cluster)
      .send('POST', `/api/v1/namespaces/${encodeURIComponent(namespace)}/events`, {
        metadata: { name: `unstick.${id}` },
        involvedObject: about,
        type: 'Normal',
        reason,
        message: clip(message, MESSAGE_LIMIT),
        source: { component: 'unstick' },
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
      });

  try {
    await post(target.namespace ?? 'default', involvedObject).catch((error: unknown) => {
      if (!target.namespace || !hasStatus(error, 403, 404)) throw error;
      // A terminating namespace takes no new objects, so the Event goes on the Namespace itself.
      return post('default', { apiVersion: 'v1', kind: 'Namespace', name: target.namespace });
    });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
  }
}
