import type { BriefPreflight } from '../../jobs/preflight.ts';
import type { Verdict } from '../../preflight/report.ts';
import { plural } from '../../text/phrases.ts';
import { type Block, fitting, section, small } from './blocks.ts';
import { commandLine, SEVERITY_MARKS, standsAlone, stepLine } from './finding.ts';
import { code, plain } from './text.ts';

const VERDICT_MARKS: Record<Verdict, string> = {
  blocked: '⛔',
  unknown: '🙈',
  risky: '⚠️',
  clear: '✅',
};
/** More would be a long scroll on a phone. The rest get a line each. */
const TOLD_IN_FULL = 4;
const NOTES_SHOWN = 4;
const BLIND_SPOTS_SHOWN = 3;

type Brief = BriefPreflight['problems'][number];

function titleLine({ severity, title, where }: Brief, isUpgrade: boolean): string {
  const on = isUpgrade && where ? ` on ${plain(where, 200)}` : '';
  return `${SEVERITY_MARKS[severity]} *${plain(title, 250)}*${on}`;
}

function inFull(problem: Brief, isUpgrade: boolean): Block[] {
  const next = problem.steps?.findLast((step) => step.result === 'manual' && standsAlone(step));
  return section(
    titleLine(problem, isUpgrade),
    plain(problem.why ?? '', 900),
    next && stepLine(next),
    next && commandLine(next),
  );
}

function inShort(problem: Brief, isUpgrade: boolean): Block[] {
  return small(
    titleLine(problem, isUpgrade),
    problem.severity === 'info' && plain(problem.why ?? '', 300),
  );
}

export function preflightView(cluster: string, report: BriefPreflight): Block[] {
  const { target, verdict, headline, summary, problems, total, command, blindSpots } = report;
  const isUpgrade = target === 'upgrade';
  const unseen = blindSpots.length - BLIND_SPOTS_SHOWN;
  const head = [
    ...section(`${VERDICT_MARKS[verdict]} *${plain(cluster, 80)} · ${plain(headline, 300)}*`),
    ...small(
      plain(summary),
      ...blindSpots.slice(0, BLIND_SPOTS_SHOWN).map((line) => `🙈 ${plain(line, 300)}`),
      unseen > 0 && `🙈 And ${plural(unseen, 'more blind spot')}.`,
    ),
  ];
  const foot = (left: number): Block[] =>
    small(
      left > 0 &&
        `And ${left} more. ${code(`unstick preflight ${target}`, 300)} in a terminal tells all.`,
      command ? `Nothing was changed. Simulated: ${code(command, 400)}` : 'Nothing was changed.',
    );

  const serious = problems.filter(({ severity }) => severity !== 'info').length;
  const parts = problems
    .slice(0, serious + NOTES_SHOWN)
    .map((problem, at) =>
      (at < Math.min(serious, TOLD_IN_FULL) ? inFull : inShort)(problem, isUpgrade),
    );
  const body = fitting(parts, [...head, ...foot(total)]);
  const shown = parts.filter(([first]) => first && body.includes(first)).length;
  return [...head, ...body, ...foot(total - shown)];
}
