import type { Entry, Incident } from '../../incidents/incident.ts';
import { fitting, type Message, section } from './blocks.ts';
import { headline } from './card.ts';
import { evidence } from './finding.ts';
import { fenced, mentions, plain } from './text.ts';

export function entryLine({ text, by = [] }: Pick<Entry, 'text' | 'by'>, limit = 900): string {
  return `${plain(text, limit)}${by.length > 0 ? ` (${mentions(by, ', ')})` : ''}`;
}

export function evidenceReply({ finding, stuckCount }: Incident): Message {
  return { text: 'Steps and evidence', blocks: fitting(evidence(finding, stuckCount)) };
}

/** `titled` is for a thread that several incidents share. */
export function historyReply(
  incident: Incident,
  entries: readonly Entry[],
  titled: boolean,
): Message {
  const parts = entries.map((entry) =>
    section(entryLine(entry), !!entry.lines?.length && fenced(entry.lines, 700)),
  );
  return {
    text: plain(entries.at(-1)?.text ?? '', 300),
    blocks: fitting([section(titled && `*${headline(incident)}*`), ...parts]),
  };
}

export function reminder(subject: string, { text }: Entry, called: readonly string[]): Message {
  const line = `⏰ ${mentions(called)} ${plain(text)}`.replace('  ', ' ');
  return { text: `${line} ${subject}`, blocks: section(line, `*${subject}*`) };
}
