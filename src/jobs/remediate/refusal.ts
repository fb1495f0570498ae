import { mayPass } from '../../cluster/api/errors.ts';
import { messageOf } from '../../errors.ts';

/** Ends a run. Any other error, such as one from Redis, leaves it for the next job to take up. */
export class Refused extends Error {
  constructor(
    reason: string,
    /** The cluster is in trouble, and may soon answer otherwise. */
    readonly mayPass = false,
  ) {
    super(reason);
  }
}

/** For whatever went wrong in asking a cluster. */
export function refusing(error: unknown): never {
  throw new Refused(messageOf(error), mayPass(error));
}
