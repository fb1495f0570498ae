import { type PlaybookSummary, summariesOf, summaryById } from '../../playbooks/summary.ts';
import { formatDuration } from '../../text/duration.ts';
import { section } from '../views/blocks.ts';
import { paged } from '../views/lists.ts';
import { code, plain } from '../views/text.ts';
import type { Command } from './command.ts';

function titleLine({ id, summary, enabled, fault, waits }: PlaybookSummary): string {
  const state = fault ? `⚠️ ${plain(fault, 300)}` : !enabled && 'switched off';
  return [`${code(id)} ${plain(summary, 200)}`, state || (waits && `after ${waits}`)]
    .filter(Boolean)
    .join(' · ');
}

function detailLines({ symptoms, causes, addedSteps }: PlaybookSummary): string[] {
  const stepLines = (steps: PlaybookSummary['addedSteps']): string[] =>
    steps.map(({ text, checked }) => `    ${checked ? 'Checks' : 'For you'}: ${plain(text, 160)}`);
  return [
    ...symptoms.map(
      ({ title, severity, forMs }) =>
        `*Notices:* ${plain(title, 200)} · ${severity} after ${formatDuration(forMs)}`,
    ),
    ...causes.map(({ id, why, steps, remedies }) =>
      [
        `${code(id)} ${plain(why, 400)}`,
        ...stepLines(steps.slice(0, 8)),
        ...remedies
          .slice(0, 6)
          .map(({ title, risk }) => `    Fix (${risk} risk): ${plain(title, 120)}`),
      ].join('\n'),
    ),
    ...stepLines(addedSteps),
  ];
}

export const playbooks: Command = {
  name: 'playbooks',
  usage: '[id]',
  summary: 'The playbooks, or what one of them notices, checks and offers.',
  run({ words: [id], paging }, { rules: { library } }) {
    if (id === undefined)
      return Promise.resolve(paged(summariesOf(library).map(titleLine), paging));
    const playbook = summaryById(library, id.toLowerCase());
    return Promise.resolve([
      ...section(titleLine(playbook)),
      ...paged(detailLines(playbook), paging),
    ]);
  },
};
