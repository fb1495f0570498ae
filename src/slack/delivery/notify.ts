import { groupBy } from '../../diagnosis/indexes.ts';
import { bySeverity, type Incident } from '../../incidents/incident.ts';
import { queueNames } from '../../jobs/queues.ts';
import type { Duty } from '../../jobs/workers.ts';
import { SECOND } from '../../text/duration.ts';
import type { SlackContext } from '../context.ts';
import { refusalOf } from '../web.ts';
import { Courier } from './courier.ts';
import { Orphans } from './orphans.ts';
import { Later } from './pace.ts';
import type { Placement } from './placements.ts';
import { Poster } from './poster.ts';
import { markUnwatched } from './unwatched.ts';

/** Every change asks for a pass at once. This is for a request that was lost. */
const SWEEP_MS = 5 * SECOND;
const CLOSED_CHANNEL = new Set(['channel_not_found', 'not_in_channel', 'is_archived']);

/** `channels` maps each configured channel to its id. */
export function notifyDuty(channels: ReadonlyMap<string, string>, context: SlackContext): Duty {
  const poster = new Poster(context.workspace, context.database);
  const orphans = new Orphans(poster, [...new Set(channels.values())], context);
  return {
    queue: queueNames.notify,
    scheduled: { job: 'notify', everyMs: SWEEP_MS },
    handlers: {
      async notify() {
        await markUnwatched(context);
        await notify(
          await due(channels, orphans, context),
          new Courier(poster, context),
          channels,
          context,
        );
        await orphans.retire();
      },
    },
  };
}

interface Delivery {
  incident: Incident;
  placement: Placement;
}

/** One pass over what is undelivered: all cards, most severe first, and then their threads. */
async function notify(
  deliveries: readonly Delivery[],
  courier: Courier,
  channels: ReadonlyMap<string, string>,
  context: SlackContext,
): Promise<void> {
  const { incidents, settings, queues, metrics, log } = context;
  const fallback = channels.get(settings.routes.fallback.channel) ?? '';

  async function succeeds(
    step: 'showCard' | 'tellThread',
    { incident, placement }: Delivery,
  ): Promise<boolean> {
    try {
      await courier[step](incident, placement);
      return true;
    } catch (error) {
      if (error instanceof Later) return false;
      metrics.slackFailures.inc();
      log.warn(
        { incident: incident.id, channel: placement.channel, error },
        'Slack did not take a message, which will be sent again',
      );
      if (CLOSED_CHANNEL.has(refusalOf(error) ?? '') && placement.channel !== fallback) {
        const gone = { posted: undefined, shown: undefined, digest: undefined, thread: undefined };
        const moved = { channel: fallback, generation: placement.generation + 1, mention: true };
        await context.placements.save(incident.id, Object.assign(placement, gone, moved));
      }
      return false;
    }
  }

  const shown: Delivery[] = [];
  for (const delivery of deliveries) if (await succeeds('showCard', delivery)) shown.push(delivery);
  let left = deliveries.length;
  for (const delivery of shown) {
    if (!(await succeeds('tellThread', delivery))) continue;
    await incidents.markDelivered(delivery.incident.id, delivery.incident.version);
    left--;
  }
  if (left > 0) queues.notify(SECOND);
}

/** The incidents that Slack is behind on, each with a place. */
async function due(
  channels: ReadonlyMap<string, string>,
  orphans: Orphans,
  context: SlackContext,
): Promise<Delivery[]> {
  const { incidents, placements, settings, queues, log } = context;
  const ids = await incidents.undelivered();
  const behind = (await incidents.getMany(ids)).sort(bySeverity);
  const existing = new Set(behind.map(({ id }) => id));
  for (const id of ids.filter((one) => !existing.has(one))) await incidents.markDelivered(id);

  const before = await placements.of(behind.map(({ id }) => id));
  const unplaced = behind.filter((_, at) => !before[at]);
  for (const { id, version } of unplaced.filter(({ silence }) => silence))
    await incidents.markDelivered(id, version);

  const arrivals = unplaced
    .filter(({ silence }) => !silence)
    .map(({ id, cluster, finding, facets }) => ({
      id,
      cluster,
      cause: finding.key,
      critical: facets.severity === 'critical',
      ...settings.routes.for(facets),
    }));
  for (const [channel, group] of groupBy(
    arrivals,
    (arrival) => channels.get(arrival.channel) ?? arrival.channel,
  )) {
    const homeless = await orphans.adopt(group, channel).catch((error: unknown) => {
      log.warn(
        { channel, error },
        'Older cards could not be looked for, so new ones wait a moment',
      );
      queues.notify(SECOND);
      return [];
    });
    if (homeless.length > 0) await placements.place(homeless, channel, settings.storm);
  }

  const placed = arrivals.length > 0 ? await placements.of(behind.map(({ id }) => id)) : before;
  return behind.flatMap((incident, at) => {
    const placement = placed[at];
    return placement ? [{ incident, placement }] : [];
  });
}
