import { UserError } from '../../errors.ts';
import { type AuditRecord, readAudit } from '../../incidents/audit.ts';
import type { Incident } from '../../incidents/incident.ts';
import { formatDuration } from '../../text/duration.ts';
import { didYouMean } from '../../text/suggest.ts';
import type { SlackContext } from '../context.ts';
import { section, small } from '../views/blocks.ts';
import { headline } from '../views/card.ts';
import { paged } from '../views/lists.ts';
import { at, code, plain } from '../views/text.ts';
import { entryLine } from '../views/thread.ts';
import type { Command } from './command.ts';

/** `unstick audit` exports the rest. */
const RECORDS_SHOWN = 300;

async function incidentNamed(
  typed: string | undefined,
  { incidents, fleet }: SlackContext,
): Promise<Incident> {
  if (!typed) throw new UserError('Name the incident. Its id is at the foot of its card.');
  const id = typed.toLowerCase().replace(/^#/, '');
  const incident = await incidents.get(id);
  if (incident) return incident;
  const open = (await incidents.open(fleet)).map((one) => one.id);
  throw new UserError(
    `There is no incident "${typed}".${didYouMean(id, open) || ' Its id is at the foot of its card.'}`,
  );
}

export const audit: Command = {
  name: 'audit',
  usage: '[incident]',
  summary: 'Who asked for what, and what was written, newest first.',
  async run({ words: [typed], paging }, context) {
    const incident = typed === undefined ? undefined : await incidentNamed(typed, context);
    const lines: string[] = [];
    for await (const text of readAudit(context.database, 'newest')) {
      if (incident && !text.includes(incident.id)) continue;
      const record = JSON.parse(text) as AuditRecord;
      const about = !incident && record.incident ? ` ${code(record.incident)}` : '';
      lines.push(`${at(Date.parse(record.at))}${about} · ${entryLine(record, 250)}`);
      if (lines.length === RECORDS_SHOWN || (incident && record.action === 'opened')) break;
    }
    return lines.length > 0 ? paged(lines, paging) : section('The audit trail is empty.');
  },
};

export const report: Command = {
  name: 'report',
  usage: '<incident>',
  summary: 'A timeline for the post-mortem.',
  async run({ words: [typed], paging }, context) {
    const incident = await incidentNamed(typed, context);
    const { finding, openedAt, closedAt, history, runs } = incident;
    const began = Date.parse(finding.since);
    const taken = history.find(({ by }) => by)?.at;
    const applied = runs.find(({ appliedAt }) => appliedAt)?.appliedAt;
    const milestones = {
      Noticed: openedAt,
      'first answered': taken,
      'first fix applied': applied,
      closed: closedAt,
    };
    const spans = Object.entries(milestones).flatMap(([name, time]) =>
      time ? `${name} after ${formatDuration(time - began)}` : [],
    );

    const utc = (time: number): string =>
      code(`${new Date(time).toISOString().slice(0, 19).replace('T', ' ')}Z`);
    const entries = history.filter(({ action }) => action !== 'write-intended');
    const lines = [
      `${utc(began)} It began.`,
      ...entries.map((entry) => `${utc(entry.at)} ${entryLine(entry, 400)}`),
    ];
    return [
      ...section(`*${headline(incident)}*`, `*Root cause:* ${plain(finding.why, 1000)}`),
      ...small(`${spans.join(', ')}.`),
      ...paged(lines, paging),
    ];
  },
};
