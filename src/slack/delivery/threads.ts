import { type Entry, type Incident, isFollowed } from '../../incidents/incident.ts';
import type { SlackContext } from '../context.ts';
import { headline } from '../views/card.ts';
import { evidenceReply, historyReply, reminder } from '../views/thread.ts';
import type { Placement } from './placements.ts';
import type { Destination, Poster } from './poster.ts';

/** Enough that a busy incident takes few posts, and few enough that all fit in one. */
const ENTRIES_PER_REPLY = 5;

/** Posts what the thread under a card still lacks. */
export class Threads {
  constructor(
    private readonly poster: Poster,
    private readonly context: SlackContext,
    private readonly digestSubject: (digest: string) => Promise<string>,
  ) {}

  async tell(incident: Incident, placement: Placement): Promise<void> {
    const { posted, thread, evidenceOf } = placement;
    if (!posted) return;
    const to = { channel: posted.channel, thread: thread ?? posted.ts };
    // A thread starts with the evidence. That of a later cause follows the news of it.
    if (evidenceOf === undefined) await this.#tellEvidence(incident, placement, to);
    await this.#tellHistory(incident, placement, to);
    await this.#tellEvidence(incident, placement, to);
  }

  async #tellEvidence(incident: Incident, placement: Placement, to: Destination): Promise<void> {
    const { id, finding } = incident;
    if (placement.digest || !isFollowed(incident) || placement.evidenceOf === finding.key) return;
    const reply = evidenceReply(incident);
    if (reply.blocks.length > 0)
      await this.poster.postOnce(
        `evidence:${id}:${placement.generation}:${finding.key}`,
        to,
        reply,
      );
    placement.evidenceOf = finding.key;
    await this.context.placements.save(id, placement);
  }

  async #tellHistory(incident: Incident, placement: Placement, to: Destination): Promise<void> {
    const { id, history, snoozed, silence } = incident;
    const { digest } = placement;
    const save = (): Promise<void> => this.context.placements.save(id, placement);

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
    const subject = shared ? await this.digestSubject(digest) : headline(incident);
    await this.poster.postOnce(key, { ...to, broadcast: true }, reminder(subject, entry, called));
  }
}

function isReminder({ action }: Entry): boolean {
  return action === 'reminded' || action === 'escalated' || action === 'woken';
}
