/** One line for each thing that commands and App Home list. */
import type { Freeze } from '../../incidents/brakes.ts';
import type { ClusterStatus, TemporaryChange } from '../../incidents/cluster-status.ts';
import type { Incident } from '../../incidents/incident.ts';
import type { Silence } from '../../incidents/silences.ts';
import { formatDuration } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import { actions, type Block, button, grouped, section, small, TEXT_LIMIT } from './blocks.ts';
import { headline } from './card.ts';
import { at, code, link, mention, plain } from './text.ts';

/** A cluster is late once this many checks have not come. */
const MISSED_CHECKS = 4;

export function incidentLine(incident: Incident, cardUrl: string | undefined, now: number): string {
  const { id, finding, acknowledged, snoozed, silence, hidden } = incident;
  const notes = [
    formatDuration(now - Date.parse(finding.since)),
    hidden?.told && 'cannot be seen',
    acknowledged && 'acknowledged',
    snoozed && 'snoozed',
    silence && 'silenced',
    cardUrl ? link(cardUrl, id) : code(id),
  ];
  return `${headline(incident)} · ${notes.filter(Boolean).join(' · ')}`;
}

export function silenceLine({ id, text, until, by, reason }: Silence): string {
  return `🔕 ${code(id)} ${code(text)} until ${at(until)}, by ${mention(by)}${reason ? `: ${plain(reason, 150)}` : ''}`;
}

export function freezeLine({ by, at: since, reason }: Freeze): string {
  return `🧊 Remedies are frozen, by ${mention(by)} ${at(since)}${reason ? `: ${plain(reason, 200)}` : ''}`;
}

export function temporaryLine(cluster: string, { ref, remedy, deadline }: TemporaryChange): string {
  const until = deadline
    ? `until ${at(Date.parse(deadline))} at the latest`
    : 'until it is no longer needed';
  return `⏱️ ${plain(cluster, 80)} · ${code(ref)} · ${plain(remedy, 80)}, ${until}`;
}

export function isCurrent(
  status: ClusterStatus | undefined,
  everyMs: number,
  now: number,
): boolean {
  return (
    status?.seenAt !== undefined &&
    !status.unreachableSince &&
    now - status.seenAt <= MISSED_CHECKS * everyMs + 5000
  );
}

export function clusterLine(
  cluster: string,
  status: ClusterStatus | undefined,
  everyMs: number,
  now: number,
): string {
  const { seenAt, blindSpots = [] } = status ?? {};
  const seen =
    seenAt === undefined ? 'not seen yet' : `last seen ${formatDuration(now - seenAt)} ago`;
  const others =
    blindSpots.length > 1 ? ` And ${plural(blindSpots.length - 1, 'more blind spot')}.` : '';
  const blind = blindSpots[0] ? ` · ${plain(blindSpots[0], 200)}${others}` : '';
  const mark = isCurrent(status, everyMs, now) ? (blind ? '🟡' : '🟢') : '🙈';
  return `${mark} ${plain(cluster, 80)} · ${seen}${blind}`;
}

/** On a phone every line wraps, and without a gap a list is one block of text. */
const GAP = '\n\n';

/** Lines as sections, as many to a section as fit. */
export function sections(lines: readonly string[]): Block[] {
  const groups = grouped(lines, (group) => group.join(GAP).length < TEXT_LIMIT);
  return groups.flatMap((group) => section(group.join(GAP)));
}

export interface Paging {
  /** The command's text without its page, which the buttons run again. */
  command: string;
  page: number;
}

const PAGE_LINES = 15;
const PAGE_CHARACTERS = 6000;

export function paged(lines: readonly string[], { command, page }: Paging): Block[] {
  const pages = grouped(
    lines,
    (group) => group.length <= PAGE_LINES && group.join().length < PAGE_CHARACTERS,
  );
  const shown = Math.max(Math.min(page, pages.length), 1);
  return [
    ...sections(pages[shown - 1] ?? []),
    ...small(pages.length > 1 && `Page ${shown} of ${pages.length}`),
    ...actions(
      shown > 1 && button('previous-page', 'Previous', `${command} --page ${shown - 1}`),
      shown < pages.length && button('next-page', 'Next', `${command} --page ${shown + 1}`),
    ),
  ];
}
