import { bySeverity, type Incident } from '../../incidents/incident.ts';
import { plural } from '../../text/phrases.ts';
import type { SlackContext } from '../context.ts';
import { cardUrl } from '../delivery/placements.ts';
import { type Block, section, small } from '../views/blocks.ts';
import {
  clusterLine,
  freezeLine,
  incidentLine,
  isCurrent,
  paged,
  type Paging,
} from '../views/lists.ts';
import type { Command } from './command.ts';
import { oneOf, takeClusters } from './typed.ts';

const TROUBLED_CLUSTERS_SHOWN = 6;

export async function incidentLines(
  incidents: readonly Incident[],
  context: SlackContext,
): Promise<string[]> {
  const placements = await context.placements.of(incidents.map(({ id }) => id));
  return incidents.map((one, at) =>
    incidentLine(one, cardUrl(context.workspace.url, placements[at]), Date.now()),
  );
}

async function overview(
  clusters: readonly string[],
  paging: Paging,
  context: SlackContext,
): Promise<Block[]> {
  const { incidents, statuses, brakes, settings } = context;
  const [open, seen, freeze] = await Promise.all([
    incidents.open(clusters),
    statuses.of(clusters),
    brakes.frozen(),
  ]);
  const now = Date.now();
  const troubled = clusters.flatMap((cluster, at) => {
    const isClear = isCurrent(seen[at], settings.every, now) && seen[at]?.blindSpots.length === 0;
    return isClear ? [] : [clusterLine(cluster, seen[at], settings.every, now)];
  });
  const waiting = seen.reduce((sum, one) => sum + (one?.waiting ?? 0), 0);
  const allClear =
    troubled.length > 0 ? 'Nothing is stuck in what I can see.' : '✅ Nothing is stuck.';
  const unshown = troubled.length - TROUBLED_CLUSTERS_SHOWN;

  return [
    ...section(`*${open.length > 0 ? plural(open.length, 'open incident') : allClear}*`),
    ...paged(await incidentLines(open.sort(bySeverity), context), paging),
    ...small(
      freeze && freezeLine(freeze),
      waiting > 0 && `${plural(waiting, 'object is', 'objects are')} waiting, but not yet overdue.`,
      ...troubled.slice(0, TROUBLED_CLUSTERS_SHOWN),
      unshown > 0 &&
        `${plural(unshown, 'more cluster')} cannot be seen in full. App Home lists them.`,
    ),
  ];
}

function clustersIn(words: string[], fleet: readonly string[]): readonly string[] {
  const named = takeClusters(words, fleet);
  return words[0] ? [oneOf(words[0], fleet, 'cluster')] : named;
}

export const status: Command = {
  name: 'status',
  usage: '[--cluster name]',
  summary: 'What is stuck.',
  run: ({ words, paging }, context) => overview(clustersIn(words, context.fleet), paging, context),
};

export const check: Command = {
  name: 'check',
  usage: '[cluster]',
  summary: 'Check now, and say what is stuck.',
  async run({ words }, context) {
    const clusters = clustersIn(words, context.fleet);
    // A cluster that does not answer shows in the overview as not seen.
    await Promise.allSettled(clusters.map((cluster) => context.asker.ask(cluster, 'check', {})));
    const command = clusters.length === 1 ? `status ${clusters[0]}` : 'status';
    return overview(clusters, { command, page: 1 }, context);
  },
};
