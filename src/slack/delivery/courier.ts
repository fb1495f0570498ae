import { createHash } from 'node:crypto';
import type { Entry, Incident } from '../../incidents/incident.ts';
import type { SlackContext } from '../context.ts';
import type { Message } from '../views/blocks.ts';
import { card, headline } from '../views/card.ts';
import { digest as digestView, digestHeadline } from '../views/digest.ts';
import { evidenceReply, historyReply, reminder } from '../views/thread.ts';
import type { Placement, Standing } from './placements.ts';
import type { Destination, Poster } from './poster.ts';

/** Enough that a busy incident takes few posts, and few enough that all fit in one. */
const ENTRIES_PER_REPLY = 5;

/** Brings Slack up to date with incidents, for one pass of the notify job. */
export class Courier {
  readonly #digests = new Map<string, Promise<{ ts?: string; subject: string }>>();

  constructor(
    private readonly poster: Poster,
    private readonly context: SlackContext,
  ) {}

  async showCard(incident: Incident, placement: Placement): Promise<void> {
    const { settings, placements } = this.context;
    const before = JSON.stringify(placement);
    const thread = placement.digest && (await this.#showDigest(placement.digest)).ts;
    const mention = placement.mention ? settings.routes.for(incident.facets).mention : [];
    const message = card(incident, {
      now: Date.now(),
      mention,
      inDigest: placement.digest !== undefined,
    });
    try {
      const wasPosted = await this.#show(`card:${incident.id}`, placement, message, {
        thread,
        needed: incident.state === 'open',
      });
      if (wasPosted) Object.assign(placement, { thread, evidenceOf: undefined });
    } finally {
      if (JSON.stringify(placement) !== before) await placements.save(incident.id, placement);
    }
  }

  async tellThread(incident: Incident, placement: Placement): Promise<void> {
    const { id, finding, history, state, snoozed, silence } = incident;
    const { posted, generation, digest } = placement;
    if (!posted) return;
    const to = { channel: posted.channel, thread: placement.thread ?? posted.ts };
    const save = (): Promise<void> => this.context.placements.save(id, placement);

    if (!digest && state === 'open' && placement.evidenceOf !== finding.key) {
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
        if (state === 'open') await this.#remind(incident, first, to, digest);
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
    placement.told = history.at(-1)?.number ?? 0;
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
    try {
      const needed = members.some(({ state }) => state === 'open');
      await this.#show(`digest:${id}`, digest, digestView(members, digest.mention), { needed });
    } finally {
      await placements.saveDigest(id, digest);
    }
    return { ts: digest.posted?.ts, subject: digestHeadline(members) };
  }

  /** Posts or edits, and notes that in `standing`. A deleted message comes back while it is `needed`. */
  async #show(
    key: string,
    standing: Standing,
    message: Message,
    { thread, needed }: { thread?: string; needed: boolean },
  ): Promise<boolean> {
    const hash = createHash('sha256').update(JSON.stringify(message)).digest('base64');
    if (standing.posted) {
      if (standing.shown === hash || (await this.poster.edit(standing.posted, message))) {
        standing.shown = hash;
        return false;
      }
      Object.assign(standing, {
        posted: undefined,
        shown: undefined,
        generation: standing.generation + 1,
      });
    }
    if (standing.generation > 0 && !needed) return false;

    const to = { channel: standing.channel, thread };
    const { isNew, ...posted } = await this.poster.postOnce(
      `${key}:${standing.generation}`,
      to,
      message,
    );
    standing.posted = posted;
    // An earlier attempt's post shows an earlier state.
    if (!isNew) await this.poster.edit(posted, message);
    standing.shown = hash;
    return true;
  }
}

function isReminder({ action }: Entry): boolean {
  return action === 'reminded' || action === 'escalated' || action === 'woken';
}
