import { UserError } from '../errors.ts';
import { didYouMean } from '../text/suggest.ts';

/** What is about to be done. */
export interface Target {
  /** The node to drain. Without one, an upgrade drains every node in turn. */
  node?: string;
  /** A node like the drained one is added first. */
  surge?: boolean;
}

/** Takes `upgrade`, or `node/worker-1` under any of kubectl's names for the kind. */
export function parseTarget(text: string): Target {
  const typed = text.toLowerCase();
  if (typed === 'upgrade') return {};
  const node = /^(?:no|nodes?)\/([^/]+)$/.exec(typed)?.[1];
  if (node) return { node };
  throw new UserError(
    `Say what to check: node/<name>, or upgrade.${didYouMean(typed, ['upgrade'])}`,
  );
}
