import type { StaticSelect } from '@slack/types';
import type { Routes } from '../../config/routes.ts';
import { isFlapping } from '../../incidents/closing.ts';
import { type Incident, isFollowed } from '../../incidents/incident.ts';
import { formatDuration, HOUR, MINUTE } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import {
  actions,
  type Block,
  button,
  fitting,
  label,
  type Message,
  section,
  small,
} from './blocks.ts';
import {
  chainLine,
  checklist,
  SEVERITY_MARKS,
  warningsOf,
  whereLine,
  whyLines,
} from './finding.ts';
import { leftBehind, offerParts, runParts } from './fixes.ts';
import { ago, at, code, link, mention, mentions, plain } from './text.ts';

export const SNOOZES = new Map([
  ['30 minutes', 30 * MINUTE],
  ['2 hours', 2 * HOUR],
  ['8 hours', 8 * HOUR],
  ['24 hours', 24 * HOUR],
]);

export interface CardOptions {
  now: number;
  mention: readonly string[];
  /** The card is in a digest's thread, and so has no thread for its evidence. */
  inDigest?: boolean;
  /** To name those who could give a second approval. */
  routes?: Routes;
}

/** The mark, the cluster and the title, without markup of its own. */
export function headline(incident: Incident): string {
  const { state, cluster, finding, openedAs } = incident;
  const mark = {
    open: isFollowed(incident) ? SEVERITY_MARKS[finding.severity] : '❔ No longer watched ·',
    resolved: '✅ Resolved ·',
    merged: '↪️ Merged ·',
    ignored: '🔕 Ignored ·',
  }[state];
  return `${mark} ${plain(cluster, 80)} · ${plain(state === 'open' ? finding.title : openedAs, 200)}`;
}

export function card(incident: Incident, options: CardOptions): Message {
  if (!isFollowed(incident)) return { text: headline(incident), blocks: closedCard(incident) };
  const { finding } = incident;
  const called = mentions(options.mention);
  const top = section(
    `*${headline(incident)}* · began ${ago(Date.parse(finding.since))} ${called}`.trim(),
    ...whyLines(finding),
  );
  return {
    text: `${headline(incident)} ${called}`.trim(),
    blocks: openCard(incident, top, options),
  };
}

function openCard(
  incident: Incident,
  top: Block[],
  { now, inDigest, routes }: CardOptions,
): Block[] {
  const { id, finding, facets, stuckCount, links, acknowledged } = incident;
  const facts = [
    whereLine(facets.namespaces),
    stuckCount > 1 && `${plural(stuckCount, 'object')} held up`,
    !inDigest && finding.steps.some(({ command }) => command) && 'commands in the thread',
    code(id),
  ];
  const head = [...top, ...small(chainLine(finding)), ...checklist(finding)];
  const foot = [
    ...actions(
      !acknowledged && button('acknowledge', 'Acknowledge', id),
      snoozeMenu(id),
      button('check', 'Check again', id),
      inDigest && button('details', 'Details', id),
    ),
    ...small(...statusLines(incident), facts.filter(Boolean).join(' · ')),
  ];
  const parts = [
    warningsOf(finding),
    ...runParts(incident),
    ...offerParts(incident, now, routes),
    small(links.map(({ url, title }) => link(url, title)).join(' · ')),
  ];
  return [...head, ...fitting(parts, [...head, ...foot]), ...foot];
}

function closedCard(incident: Incident): Block[] {
  const head = [...section(`*${headline(incident)}*`), ...small(...whyLines(incident.finding))];
  const foot = small(`${endingOf(incident)} · ${code(incident.id)}`);
  const runs = incident.unwatchedAt === undefined ? runParts(incident) : leftBehind(incident);
  return [...head, ...fitting(runs, [...head, ...foot]), ...foot];
}

function endingOf(incident: Incident): string {
  const {
    state,
    finding,
    closedAt = 0,
    clearedAt: endedAt = closedAt,
    mergedInto,
    unwatchedAt,
  } = incident;
  if (unwatchedAt !== undefined)
    return `The cluster is not in my configuration as of ${at(unwatchedAt)}. This may still be stuck`;
  if (mergedInto) return `Still stuck, for the same cause as ${code(mergedInto)}`;
  const lasted = formatDuration(endedAt - Date.parse(finding.since));
  return `${state === 'ignored' ? 'No longer followed since' : 'Cleared'} ${at(endedAt)}, after ${lasted}`;
}

function statusLines(incident: Incident): (string | false | undefined)[] {
  const { hidden, clearing, acknowledged, snoozed, silence } = incident;
  return [
    hidden?.told && `🙈 I cannot see whether this is still stuck. ${plain(hidden.reason, 300)}`,
    !hidden?.told &&
      clearing &&
      '🌤️ This cause has gone. Waiting to see that nothing else holds it.',
    isFlapping(incident) && `🔁 Flapping: back ${plural(incident.reopenings, 'time')}.`,
    acknowledged && `👤 Acknowledged by ${mention(acknowledged.by.id)}`,
    snoozed && `💤 Snoozed by ${mention(snoozed.by.id)} until ${at(snoozed.until)}`,
    silence && `🔕 Silenced by ${mention(silence.by)} until ${at(silence.until)}`,
  ];
}

function snoozeMenu(id: string): StaticSelect {
  const options = [...SNOOZES.keys()].map((name) => ({
    text: label(name),
    value: `${id}:${name}`,
  }));
  return { type: 'static_select', action_id: 'snooze', placeholder: label('Snooze'), options };
}
