import type { App } from '@slack/bolt';
import { groupBy } from '../../diagnosis/indexes.ts';
import { bySeverity, type Incident } from '../../incidents/incident.ts';
import { routeDeciding, standingOf } from '../../incidents/standing.ts';
import { incidentLines } from '../commands/status.ts';
import type { SlackContext } from '../context.ts';
import type { Sender } from '../people.ts';
import { requireMember, routesOf } from '../permission.ts';
import { type Block, heading, section, small } from '../views/blocks.ts';
import {
  clusterLine,
  freezeLine,
  isCurrent,
  sections,
  silenceLine,
  temporaryLine,
} from '../views/lists.ts';
import { at, plain } from '../views/text.ts';
import { apologyFor } from './request.ts';

/** Keeps the whole view within Slack's 100 blocks. */
const LINES_SHOWN = 100;

export function listenToHome(app: App, context: SlackContext): void {
  app.event('app_home_opened', async ({ event, body }) => {
    if (event.tab !== 'home') return;
    const blocks = await home({ id: event.user, teamId: body.team_id }, context).catch(
      (error: unknown) => section(plain(apologyFor(error, context))),
    );
    await context.workspace.web.views.publish({
      user_id: event.user,
      view: { type: 'home', blocks },
    });
  });
}

function part(title: string, lines: readonly string[], whenEmpty: string): Block[] {
  const more = lines.length - LINES_SHOWN;
  return [
    ...heading(title),
    ...sections(lines.slice(0, LINES_SHOWN)),
    ...small(lines.length === 0 && whenEmpty, more > 0 && `And ${more} more.`),
  ];
}

async function home(sender: Sender, context: SlackContext): Promise<Block[]> {
  await requireMember({ sender, what: 'show App Home' }, context);
  const { fleet, incidents, statuses, silences, brakes, settings } = context;
  const now = Date.now();
  const [open, seen, changes, active, freeze, routes] = await Promise.all([
    incidents.open(fleet),
    statuses.of(fleet),
    statuses.temporaryChanges(fleet),
    silences.active(now),
    brakes.frozen(),
    routesOf(sender, context),
  ]);

  const waitsForMe = (incident: Incident): boolean =>
    !incident.silence &&
    incident.finding.remedies.some((offer) => {
      const standing = standingOf(incident, offer, now);
      const route = routeDeciding(incident.facets, offer.plan?.writes ?? [], settings.routes);
      return (
        standing.is === 'open' &&
        routes.includes(route) &&
        !standing.approvals.some(({ by }) => by.id === sender.id)
      );
    });
  // The cluster with the worst incident comes first.
  const byCluster = [...groupBy(open.sort(bySeverity), ({ cluster }) => cluster).values()].flat();
  const clusters = fleet
    .map((cluster, index) => ({
      line: clusterLine(cluster, seen[index], settings.every, now),
      current: isCurrent(seen[index], settings.every, now),
    }))
    .sort((a, b) => Number(a.current) - Number(b.current));

  return [
    ...section(freeze && `*${freezeLine(freeze)}*`),
    ...part(
      'Waiting for your approval',
      await incidentLines(open.filter(waitsForMe), context),
      'Nothing.',
    ),
    ...part('Incidents', await incidentLines(byCluster, context), 'None in what can be seen.'),
    ...part(
      'Temporary changes in force',
      fleet.flatMap(
        (cluster, index) => changes[index]?.map((one) => temporaryLine(cluster, one)) ?? [],
      ),
      'None.',
    ),
    ...part('Silences', active.map(silenceLine), 'None.'),
    ...part(
      'Clusters',
      clusters.map(({ line }) => line),
      'None.',
    ),
    ...small(`As of ${at(now)}. \`/unstick help\` lists the commands.`),
  ];
}
