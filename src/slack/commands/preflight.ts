import { UserError } from '../../errors.ts';
import { parseTarget, type Target } from '../../preflight/target.ts';
import { listed } from '../../text/phrases.ts';
import { preflightView } from '../views/preflight.ts';
import type { Command } from './command.ts';
import { takeClusters } from './typed.ts';

/** Takes `node/worker-1`, `node worker-1` or `upgrade`, and `--surge` anywhere. */
export function takeTarget(words: string[]): Target {
  const rest = words.filter((word) => word.toLowerCase() !== '--surge');
  return {
    ...parseTarget(rest.join('/').replace(/[?.,]+$/, '')),
    surge: rest.length < words.length,
  };
}

export const preflight: Command = {
  name: 'preflight',
  usage: '<node/name | upgrade> [--surge] [--cluster name]',
  summary: 'What will get stuck in a drain or an upgrade, before you start. Changes nothing.',
  async run({ words }, context) {
    const clusters = takeClusters(words, context.fleet);
    const target = takeTarget(words);
    const [cluster] = clusters;
    // Nodes' names repeat across a fleet, and a verdict on the wrong cluster would mislead.
    if (cluster === undefined || clusters.length > 1) {
      throw new UserError(`Choose a cluster with --cluster: ${listed(clusters, 6)}.`);
    }
    const answer = await context.asker.ask(cluster, 'preflight', target);
    if ('notFound' in answer) throw new UserError(answer.notFound);
    return preflightView(cluster, answer);
  },
};
