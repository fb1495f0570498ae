import { createHash } from 'node:crypto';
import { type Entry, type Incident, isFollowed } from '../../incidents/incident.ts';
import { MINUTE } from '../../text/duration.ts';
import type { SlackContext } from '../context.ts';
import { card, headline } from '../views/card.ts';
import { digest as digestView, digestHeadline } from '../views/digest.ts';
import { evidenceReply, historyReply, reminder } from '../views/thread.ts';
import type { Placement, Standing } from './placements.ts';
import type { Destination, Poster } from './poster.ts';
import type { Tagged } from './wire.ts';

/** Enough that a busy incident takes few posts, and few enough that all fit in one. */
const ENTRIES_PER_REPLY = 5;
/** Only an edit tells that a message was deleted, so what is open in a channel gets one this often. */
const STILL_THERE_MS = 15 * MINUTE;

/** Brings Slack up to date with incidents, for one pass of the notify job. */
export class Courier {
  readonly #digests = new Map<string, Promise<{ ts?: string; subject: string }>>();

  constructor(
    private readonly poster: Poster,
    private readonly context: SlackContext,
  ) {}

  async showCard(incident: Incident, placement: Placement): Promise<void> {
    const { settings, placements } = this.context;
    const { id, cluster, finding, facets } = incident;
    const thread = placement.digest && (await this.#showDigest(placement.digest)).ts;
    const mention = placement.mention ? settings.routes.for(facets).mention : [];
    const message = card(incident, {
      now: Date.now(),
      mention,
      inDigest: placement.digest !== undefined,
    });
    const tag = { id, open: isFollowed(incident), cluster, cause: finding.key };
    await this.#show(
      `card:${id}`,
      placement,
      { ...message, tag },
      {
        thread,
        save: () => placements.save(id, placement),
        onPosted: () => Object.assign(placement, { thread, evidenceOf: undefined }),
      },
    );
  }

  async tellThread(incident: Incident, placement: Placement): Promise<void> {
    const { id, finding, history, snoozed, silence } = incident;
    const { posted, generation, digest } = placement;
    if (!posted) return;
    const to = { channel: posted.channel, thread: placement.thread ?? posted.ts };
    const save = (): Promise<void> => this.context.placements.save(id, placement);

    if (!digest && isFollowed(incident) && placement.evidenceOf !== finding.key) {
      const reply = evidenceReply(incident);
      if (reply.blocks.length > 0)
        await this.poster.postOnce(`evidence:${id}:${generation}:${finding.key}`, to, reply);
      placement.evidenceOf = finding.key;
      await save();
    }

    // A snooze or a silence mutes what checks have to say, but not the results of what people did.
    const isHeard = ({ quiet, by, action }: Entry): boolean =>
      !quiet &&
      (by !== undefined || action === 'restored' || action === 'failed' || !(snoozed || silence));
    for (;;) {
      const untold = history.filter((entry) => entry.number > placement.told && isHeard(entry));
      const [first] = untold;
      if (!first) break;
      if (isReminder(first)) {
        if (isFollowed(incident)) await this.#remind(incident, first, to, digest);
        placement.told = first.number;
      } else {
        const nextReminder = untold.findIndex(isReminder);
        const batch = untold
          .slice(0, nextReminder < 0 ? undefined : nextReminder)
          .slice(0, ENTRIES_PER_REPLY);
        const upTo = (placement.telling ??= batch.at(-1)?.number ?? first.number);
        await save();
        const reply = historyReply(
          incident,
          batch.filter(({ number }) => number <= upTo),
          digest !== undefined,
        );
        if (upTo >= first.number) await this.poster.postOnce(`history:${id}:${upTo}`, to, reply);
        Object.assign(placement, { told: upTo, telling: undefined });
      }
      await save();
    }
    placement.told = Math.max(placement.told, history.at(-1)?.number ?? 0);
    await save();
  }

  /** A digest reminds once for all its members. */
  async #remind(
    incident: Incident,
    entry: Entry,
    to: Destination,
    digest: string | undefined,
  ): Promise<void> {
    const route = this.context.settings.routes.for(incident.facets);
    const escalates = entry.action === 'escalated';
    const called = escalates ? route.escalateTo : route.mention;
    const shared = digest !== undefined && entry.action !== 'woken';
    const key = shared
      ? `${entry.action}:${digest}:${route.name}`
      : `history:${incident.id}:${entry.number}`;
    const subject = shared ? (await this.#showDigest(digest)).subject : headline(incident);
    await this.poster.postOnce(key, { ...to, broadcast: true }, reminder(subject, entry, called));
  }

  #showDigest(id: string): Promise<{ ts?: string; subject: string }> {
    const shown = this.#digests.get(id) ?? this.#renderDigest(id);
    this.#digests.set(id, shown);
    return shown;
  }

  async #renderDigest(id: string): Promise<{ ts?: string; subject: string }> {
    const { placements, incidents } = this.context;
    const digest = await placements.digest(id);
    if (!digest) return { subject: '' };
    const members = await incidents.getMany(digest.members);
    const tag = { id, open: members.some(isFollowed) };
    await this.#show(
      `digest:${id}`,
      digest,
      { ...digestView(members, digest.mention), tag },
      {
        save: () => placements.saveDigest(id, digest),
      },
    );
    return { ts: digest.posted?.ts, subject: digestHeadline(members) };
  }

  /** Posts or edits, and notes that in `standing`. A deleted message comes back while it is open. */
  async #show(
    name: string,
    standing: Standing,
    message: Required<Tagged>,
    {
      thread,
      save,
      onPosted,
    }: { thread?: string; save: () => Promise<void>; onPosted?: () => void },
  ): Promise<void> {
    const hash = createHash('sha256').update(JSON.stringify(message)).digest('base64');
    const key = (): string => `${name}:${standing.generation}`;
    const update = (change: Partial<Standing>): Promise<void> => {
      Object.assign(standing, change);
      return save();
    };
    if (standing.posted) {
      const isDue =
        message.tag.open && !thread && Date.now() - (standing.shownAt ?? 0) > STILL_THERE_MS;
      if (standing.shown === hash && !isDue) return;
      const forget = (): Promise<void> => update({ shown: undefined });
      if (await this.poster.edit(key(), standing.posted, message, forget))
        return update({ shown: hash, shownAt: Date.now() });
      await update({ posted: undefined, generation: standing.generation + 1 });
    }
    if (standing.generation > 0 && !message.tag.open) return;

    const to = { channel: standing.channel, thread };
    const { isNew, ...posted } = await this.poster.postOnce(key(), to, message);
    onPosted?.();
    await update({ posted, shown: isNew ? hash : undefined, shownAt: Date.now() });
    // An earlier attempt's post shows an earlier state.
    if (!isNew) await this.#show(name, standing, message, { thread, save, onPosted });
  }
}

function isReminder({ action }: Entry): boolean {
  return action === 'reminded' || action === 'escalated' || action === 'woken';
}
