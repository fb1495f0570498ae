import type { KubeObject } from '../cluster/objects/object.ts';
import { SECOND } from '../text/duration.ts';

/** The latest of some timestamps, or undefined when none is known. */
export function latest(times: readonly (string | undefined)[]): string | undefined {
  let newest: string | undefined;
  for (const time of times) {
    if (time && Date.parse(time) > (newest ? Date.parse(newest) : 0)) newest = time;
  }
  return newest;
}

/** When the deletion was asked for. `deletionTimestamp` is the end of the grace period. */
export function deletedAt({ metadata }: KubeObject): string | undefined {
  const { deletionTimestamp = '', deletionGracePeriodSeconds = 0 } = metadata;
  const deadline = Date.parse(deletionTimestamp);
  return new Date(deadline - deletionGracePeriodSeconds * SECOND).toJSON() ?? undefined;
}
