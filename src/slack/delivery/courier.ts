import { createHash } from 'node:crypto';
import { type Incident, isFollowed } from '../../incidents/incident.ts';
import { MINUTE } from '../../text/duration.ts';
import type { SlackContext } from '../context.ts';
import { card } from '../views/card.ts';
import { digest as digestView, digestHeadline } from '../views/digest.ts';
import type { Placement, Standing } from './placements.ts';
import type { Poster } from './poster.ts';
import { Threads } from './threads.ts';
import type { Tagged } from './wire.ts';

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
      routes: settings.routes,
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

  tellThread(incident: Incident, placement: Placement): Promise<void> {
    const subjectOf = async (id: string): Promise<string> => (await this.#showDigest(id)).subject;
    return new Threads(this.poster, this.context, subjectOf).tell(incident, placement);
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
